"""Replays a scenario with other typed values, in one browser, and notes what each assertion sees."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress

from msgspec.structs import replace
from playwright.sync_api import Browser, Error, sync_playwright

from proofrund.browser.app import NotStartedError, RunningApp
from proofrund.browser.chromium import launch, new_context
from proofrund.browser.page_log import PageLog
from proofrund.browser.scenario import Scenario, Step, Verb
from proofrund.browser.secrets import Secrets
from proofrund.browser.steps import StepError, Steps
from proofrund.browser.trials import Replacement, Replay, Results, Sight, Trials

_LEAST_PATIENCE_SECONDS = 0.1
_LEAST_STEP_SECONDS = 5
"""With less, a busy machine would decide whether a replay gets to its end."""
_LONGEST_TEXT = 20_000


class Replayer:
    def __init__(
        self, scenario: Scenario, env: Mapping[str, str], secrets: Secrets, new_app: Callable[[], RunningApp]
    ) -> None:
        self._scenario = replace(scenario, timeout=max(scenario.timeout, _LEAST_STEP_SECONDS))
        self._env, self._secrets, self._new_app = env, secrets, new_app
        self._longest_wait = 0.0

    def results(self, trials: Trials) -> Results:
        results = Results(patience=trials.patience or self._scenario.timeout)
        with sync_playwright() as playwright, launch(playwright, self._scenario, self._env) as browser:
            deadline = time.monotonic() + trials.seconds
            for number, replacement in enumerate(trials.replacements):
                if len(results.replays) >= trials.fewest and time.monotonic() > deadline:
                    break
                if replacement and replacement[0] in self._secrets.typed:
                    continue
                results.replays[number] = self._replay(browser, replacement, results.patience)
                # With another input an assertion is meant to fail, and must not use up the whole timeout.
                if not number and not trials.patience:
                    results.patience = _LEAST_PATIENCE_SECONDS + 2 * self._longest_wait
        return results

    def _replay(self, browser: Browser, replacement: Replacement | None, patience: float) -> Replay:
        """Starts the app afresh, so that a replay does not see what the one before left in its memory."""
        scenario, app, replay = self._scenario, self._new_app(), Replay()
        with suppress(NotStartedError, StepError, Error), closing(new_context(browser, scenario)) as context:
            app.start()
            log = PageLog(context, app.origin)
            steps = Steps(context.new_page(), log, app.origin, scenario.timeout, self._env, self._secrets)
            for number, step in enumerate(_with(replacement, scenario.steps), 1):
                if not step.verb.is_assertion:
                    steps.act(step)
                    continue
                began = time.monotonic()
                holds = not steps.failure_of(step, patience)
                self._longest_wait = max(self._longest_wait, time.monotonic() - began)
                text = self._secrets.hider()(steps.subject_of(step))
                replay.sights.append(Sight(number, holds, text[:_LONGEST_TEXT]))
            replay.is_complete = True
        app.stop()
        return replay


def _with(replacement: Replacement | None, steps: tuple[Step, ...]) -> list[Step]:
    """Returns the steps with the text replaced where it is typed, and where it then names an element."""
    if not replacement:
        return list(steps)
    old, new = replacement
    word, varied, was_typed = re.compile(rf"(?<!\w){re.escape(old)}(?!\w)"), [], False
    for step in steps:
        element = step.element
        if element and was_typed:
            names = {key: getattr(element, key) for key in ("name", "label", "text")}
            element = replace(element, **{k: word.sub(lambda _: new, v) for k, v in names.items() if v})
        is_typed = step.verb is Verb.FILL and step.value == old
        varied.append(replace(step, element=element, value=new if is_typed else step.value))
        was_typed |= is_typed
    return varied
