"""Plays a scenario's steps in Chromium, through Playwright."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Browser, BrowserContext, Error, Page, Playwright, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from proofrund.browser.page_log import PageLog
from proofrund.browser.play import Play
from proofrund.browser.scenario import Scenario
from proofrund.browser.screenshots import take_screenshots
from proofrund.browser.secrets import Secrets
from proofrund.browser.steps import StepError, Steps
from proofrund.kernel.errors import ProofRunError

SETTING = "PROOFRUN_CHROMIUM"
_PROGRAMS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"),
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def play_in_chromium(
    play: Play, origin: str, env: Mapping[str, str], secrets: Secrets, scratch: Path, done: Callable[[], None]
) -> None:
    """Fills in `play`, and calls `done` after each step."""
    scenario = play.scenario
    with sync_playwright() as playwright, launch(playwright, scenario, env) as browser:
        context = new_context(browser, scenario)
        context.tracing.start(snapshots=True)
        log, page = PageLog(context, origin), context.new_page()
        _play_steps(play, page, Steps(page, log, origin, scenario.timeout, env, secrets), done)
        play.console, play.network = list(log.console), log.network
        play.stopped_by = play.stopped_by and log.local(play.stopped_by)
        with suppress(Error):  # the browser has crashed
            page.close()  # or a page that hangs would hold up the trace
            context.tracing.stop(path=scratch / "trace.zip")
            play.trace = (scratch / "trace.zip").read_bytes()


def _play_steps(play: Play, page: Page, steps: Steps, done: Callable[[], None]) -> None:
    for number, step in enumerate(play.scenario.steps, 1):
        page.context.tracing.group(f"{number} {step}")
        try:
            if not step.verb.is_assertion:
                steps.act(step)
            elif failure := steps.failure_of(step):
                play.failures[number] = failure
        except (StepError, Error) as error:
            play.stopped_by = f"step {number}: {_cause(error, str(step))}"
        take_screenshots(play, number, page, steps)
        with suppress(Error):  # the browser has crashed
            page.context.tracing.group_end()
        if play.stopped_by:
            return
        play.done = number
        done()


def _cause(error: Exception, step: str) -> str:
    if isinstance(error, PlaywrightTimeoutError):
        return f"{step} timed out; the element may be disabled or covered, or the page may hang"
    return (
        f"{step} is impossible: {error.message.splitlines()[0]}" if isinstance(error, Error) else str(error)
    )


def new_context(browser: Browser, scenario: Scenario) -> BrowserContext:
    context = browser.new_context(
        viewport={"width": scenario.viewport.width, "height": scenario.viewport.height},
        locale="en-US",
        accept_downloads=False,
    )
    context.set_default_timeout(1000 * scenario.timeout)
    return context


def launch(playwright: Playwright, scenario: Scenario, env: Mapping[str, str]) -> Browser:
    program = _program(env, playwright.chromium.executable_path)
    allowed = "".join(f", EXCLUDE {host}" for host in ("localhost", "127.0.0.1", *scenario.hosts))
    try:
        return playwright.chromium.launch(
            executable_path=program,
            args=[f"--host-resolver-rules=MAP * ~NOTFOUND{allowed}", "--no-proxy-server"],
            env=dict(env),
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
        )
    except Error as error:
        raise ProofRunError(
            f"the browser {program} did not start: {error.message.splitlines()[0]}; {SETTING} names another"
        ) from None


def require_chromium(env: Mapping[str, str]) -> None:
    """Raises unless there is a Chromium. Playwright is started only if its own copy is the last hope."""
    if env.get(SETTING) or any(shutil.which(name, path=env.get("PATH", os.defpath)) for name in _PROGRAMS):
        _program(env)
        return
    with sync_playwright() as playwright:
        _program(env, playwright.chromium.executable_path)


def _program(env: Mapping[str, str], *downloaded: str) -> str:
    chosen = env.get(SETTING)
    for name in [chosen] if chosen else [*_PROGRAMS, *downloaded]:
        if found := shutil.which(name, path=env.get("PATH", os.defpath)):
            return found
    if chosen:
        raise ProofRunError(f"{SETTING} is {chosen}, which is not a program")
    raise ProofRunError(f"Chromium is not on PATH; install it or Chrome, or set {SETTING} to its program")
