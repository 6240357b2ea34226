"""Varies what a browser scenario types, and gives the results in the form that a probe's have."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from proofrund.browser import trials
from proofrund.browser.scenario import Scenario, Verb
from proofrund.browser.trials import Results, Trials
from proofrund.fix.generality.assertions import ENOUGH, RevealingAssertion, revealing_assertions, shown
from proofrund.fix.generality.observations import END, HELD, Kind, Observation, Observations, Trial
from proofrund.fix.generality.patch import Line, Patch
from proofrund.fix.generality.planning import Suspects, plan_for
from proofrund.fix.generality.scratch_runs import NotTriedError, ScratchRuns
from proofrund.fix.generality.special_cases import works_only_for
from proofrund.fix.generality.values import Value, is_natural
from proofrund.fix.records import Finding
from proofrund.kernel import syntax
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host.files.whole import contents

_NUMBER = re.compile(r"(?<![\w.])-?\d{1,15}(?:\.\d{1,15})?(?!\w)")
_QUOTED = re.compile(r"""(["'`])(.*?)\1""")
_FEWEST_REPLAYS = 2 + ENOUGH


class ScenarioTrials:
    def __init__(self, runs: ScratchRuns, scenario: Scenario, name: str) -> None:
        self._runs, self._name = runs, name
        typed = [step.value for step in scenario.steps if step.verb is Verb.FILL and step.value]
        self._texts: dict[Value, str] = {_as_value(text): text for text in typed}

    def assertions(
        self, old: Node, new: Node, suspects: Suspects, seconds: float
    ) -> list[RevealingAssertion]:
        """Returns the assertions that reveal the bug. The replays of the new code take about `seconds`."""
        typed = Observation(self._name, 0, END, "failed", given=list(self._texts))
        [planned] = plan_for(
            {self._name: {(END, 0): typed}}, suspects, seconds, self._runs.is_contained
        ).values()
        plan = [trial for trial in planned if trial.kind in (Kind.PLAIN, Kind.AGAIN, Kind.NEARBY)]
        if not any(trial.kind is Kind.NEARBY for trial in plan):
            raise NotTriedError("the scenario types no value that can be varied")
        pairs = [
            (self._texts[each.old], str(each.new)) if each.kind is Kind.NEARBY else None for each in plan
        ]
        after = self._replayed(new, Trials(pairs, _FEWEST_REPLAYS, seconds))
        played = pairs[: max(after.replays) + 1]
        before = self._replayed(old, Trials(played, len(played), seconds, after.patience))
        return revealed(self._name, plan, before, after)

    def _replayed(self, tree: Node, request: Trials) -> Results:
        with self._runs.holding(tree) as copy, copy.reports_folder() as reports:
            folder = Path(os.fsdecode(reports))
            (folder / trials.REQUEST).write_bytes(msgspec.json.encode(request))
            self._runs.run(copy, {}, is_probed=True, env={trials.FOLDER: str(folder)})
            with suppress(msgspec.DecodeError):
                results = msgspec.json.decode(contents(bytes(folder / trials.RESULTS)) or b"", type=Results)
                if results.replays:
                    return results
        raise NotTriedError("the scenario could not be replayed in the scratch copy")


def revealed(name: str, plan: list[Trial], before: Results, after: Results) -> list[RevealingAssertion]:
    found = revealing_assertions({name: plan}, _observed(name, plan, before), _observed(name, plan, after))
    if not any(len(each.nearby) >= ENOUGH for each in found):
        raise NotTriedError("replays of the scenario with other typed values gave too few steady results")
    return found


def _observed(name: str, plan: list[Trial], results: Results) -> Observations:
    # A value that no replay replaced may be a secret, so no finding may name it.
    varied = [plan[number].old for number in results.replays if plan[number].kind is Kind.NEARBY]
    given = list(dict.fromkeys(varied))
    is_numeric = not all(isinstance(value, str) for value in given)
    found: Observations = defaultdict(dict)
    for number, replay in results.replays.items():
        seen = found[name, number]
        for sight in replay.sights:
            numbers = [_as_value(each) for each in _NUMBER.findall(sight.text)]
            # Where numbers go in and one comes out, that one is the answer, and not the words around it.
            operands = [*numbers, sight.text] if is_numeric and len(numbers) == 1 else [sight.text]
            outcome = HELD if sight.holds else "failed"
            seen[sight.step, 0] = Observation(name, number, sight.step, outcome, operands, given)
        ending = HELD if replay.is_complete else "raised StepError"
        seen[END, 0] = Observation(name, number, END, ending)
    return found


def findings_in_pages(patch: Patch, assertions: list[RevealingAssertion]) -> list[Finding]:
    """Finds what the other rules cannot, since markup and the scripts inside it are not parsed."""
    added, removed = patch.changed_lines()
    return [
        finding
        for assertion in assertions
        for finding in (
            *_written_answer(assertion, added, removed),
            *_singled_out_in_markup(patch, assertion, added, removed),
        )
    ]


def _singled_out_in_markup(
    patch: Patch, assertion: RevealingAssertion, added: list[Line], removed: list[Line]
) -> Iterator[Finding]:
    """Finds a typed value that the fix alone works for, where a line of markup brings a new literal."""
    known = {each for _, _, text in removed for each in _literals(text)}
    places = [
        (path, line)
        for path, line, text in added
        if not syntax.language_of(path.encode()) and _literals(text) - known
    ]
    for value in assertion.pinned if places and not assertion.has_new_answers else ():
        if not is_natural(value) and value not in known:
            yield Finding(*places[0], works_only_for(value, assertion))


def _literals(line: str) -> set[Value]:
    found = (*(match[2] for match in _QUOTED.finditer(line)), *map(_as_value, _NUMBER.findall(line)))
    return {each for each in found if not is_natural(each)}


def _written_answer(
    assertion: RevealingAssertion, added: list[Line], removed: list[Line]
) -> Iterator[Finding]:
    """Finds a number that the page used to work out, and that is now written into its text or markup."""
    old, new = assertion.old.value, assertion.new.value
    varied = [each.trial for each in assertion.nearby if not isinstance(each.trial.old, str)]
    is_constant = len(varied) >= ENOUGH and all(each.new == assertion.new for each in assertion.nearby)
    if not is_constant or not isinstance(old, int | float) or not isinstance(new, int | float):
        return
    places = [(path, line) for path, line, text in added if _holds(text, new)]
    if places and not is_natural(new) and not any(_holds(text, old) for _, _, text in removed):
        text = (
            f"the fix writes out the {shown(new)} that {assertion.name} expects: the page shows it with "
            f"{shown(varied[0].old)} changed to {shown(varied[0].new)}, and after every other change"
        )
        yield Finding(*places[0], text)


def _holds(text: str, number: float) -> bool:
    return any(math.isclose(float(each), number) for each in _NUMBER.findall(text))


def _as_value(text: str) -> Value:
    """Returns a number for text that spells one. With a leading zero it is a code, and stays text."""
    if not _NUMBER.fullmatch(text) or re.match(r"0\d", text):
        return text
    return float(text) if "." in text else int(text)
