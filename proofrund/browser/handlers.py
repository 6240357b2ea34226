"""Carries out `proofrun browser`."""

import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec

from proofrund.browser import frozen, messages, reporting, trials
from proofrund.browser.app import RunningApp
from proofrund.browser.play import PASSED, Play
from proofrund.browser.scenario import Scenario, quoted
from proofrund.browser.scenario_file import parse_scenario
from proofrund.browser.secrets import Secrets
from proofrund.kernel.config.file import config_bytes
from proofrund.kernel.dotenv_secrets import dotenv_secrets
from proofrund.kernel.errors import MissingExtraError, ProofRunError, failure
from proofrund.kernel.host import leftover_processes, places, signals
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import printable

_MARK = "PROOFRUN_BROWSER"
"""Every process of a play inherits this variable, even one that leaves its process group."""


def browser(message: messages.Browser, requester: LocalRequester) -> int:
    file, env = os.fsdecode(message.file), requester.env
    session = reporting.Session(file, env)
    try:
        scenario = parse_scenario(_text_of(file, env), file)
        require_readiness(scenario, env)
        folders = (None, None) if trials.FOLDER in env else _folders(message, session)
    except (ProofRunError, OSError) as error:
        session.refuse(failure(error))
        raise
    secrets = Secrets({**env, **scenario.app.env}, dotenv_secrets(requester.cwd))
    secrets.typed.update(env[name] for name in scenario.variables)
    if trials.FOLDER in env:
        _replay(scenario, requester, secrets, Path(env[trials.FOLDER]))
        return PASSED
    play, titles = Play(scenario), {}

    def step_done() -> None:
        step = scenario.steps[play.done - 1]
        typed = "" if step.value is None else f" value {quoted(step.value)}"  # known by now if it is secret
        titles[play.done] = secrets.hider()(f"{step}{typed}")
        requester.say_lines([reporting.step_line(play, play.done, titles[play.done])])

    requester.say_lines([printable(f"{file}: {scenario.description}" if scenario.description else file)])
    app = _play(play, requester, secrets, step_done)
    # A test's id must be the same in each run, so what the traffic reveals is not hidden in it.
    hide = secrets.hider()
    titles = {number: hide(str(step)) for number, step in enumerate(scenario.steps, 1)} | titles
    for line in play.network:
        secrets.learn_from_text(line)
    if play.trace:
        secrets.learn_from_trace(play.trace)
    hide = secrets.hider()
    app_log = hide(app.output.stored(secrets.redactor()).decode(errors="replace"))
    files = reporting.files_of(play, secrets, hide, app_log)
    for folder in filter(None, folders):
        reporting.replace_files(folder, files)
    session.finish(play, titles, hide)
    requester.say_lines(reporting.closing_lines(play, file, titles, hide, app_log))
    if folders[0]:
        requester.say(f"kept in {printable(str(folders[0]))}: {', '.join(files)}\n")
    return play.exit_code


def require_readiness(scenario: Scenario, env: Mapping[str, str]) -> None:
    if not find_spec("playwright"):
        raise MissingExtraError("playwright", "browser")
    if unset := [name for name in scenario.variables if name not in env]:
        raise ProofRunError(f"the scenario types the variable {unset[0]}, which is not set")


def _text_of(file: str, env: Mapping[str, str]) -> bytes:
    if frozen.DIGEST not in env:
        return config_bytes(file)
    text = os.fsencode(env.get(frozen.TEXT, ""))
    if sha256(text).hexdigest() != env[frozen.DIGEST]:
        raise ProofRunError(f"the frozen copy of {file} is no longer stored; open the fix again")
    return text


def _folders(message: messages.Browser, session: reporting.Session) -> tuple[Path | None, Path | None]:
    """Returns the folder for the user's files, and the one for the surrounding run's."""
    of_run, own = session.new_artifacts_folder(), message.output
    if not own and not of_run:  # outside the worktree, where they would make every receipt STALE
        own = os.path.join(
            places.cache_folder(), b"browser", places.file_name_for(os.path.abspath(message.file))
        )
    if own:
        os.makedirs(own, 0o700, exist_ok=True)
    return Path(os.fsdecode(own)) if own else None, of_run


class _Workspace(NamedTuple):
    env: dict[str, str]
    scratch: Path
    new_app: Callable[[], RunningApp]


def _play(
    play: Play, requester: LocalRequester, secrets: Secrets, step_done: Callable[[], None]
) -> RunningApp:
    with _workspace(play.scenario, requester) as (env, scratch, new_app):
        from playwright.sync_api import Error

        from proofrund.browser.chromium import play_in_chromium

        app = new_app()
        try:
            app.start()
            play_in_chromium(play, app.origin, env, secrets, scratch, step_done)
        except ProofRunError as error:
            play.stopped_by = str(error)
        except Error as error:
            play.stopped_by = f"the browser failed: {error.message.splitlines()[0]}"
    return app


def _replay(scenario: Scenario, requester: LocalRequester, secrets: Secrets, folder: Path) -> None:
    """Makes the trials that a fix has asked for in `folder`, and leaves the results there."""
    asked = msgspec.json.decode((folder / trials.REQUEST).read_bytes(), type=trials.Trials)
    with _workspace(scenario, requester) as (env, _, new_app):
        from proofrund.browser.replays import Replayer

        results = Replayer(scenario, env, secrets, new_app).results(asked)
    (folder / trials.RESULTS).write_bytes(msgspec.json.encode(results))


@contextmanager
def _workspace(scenario: Scenario, requester: LocalRequester) -> Iterator[_Workspace]:
    """Provides what a play needs, and afterwards ends every process that it started."""
    scratch, apps = tempfile.mkdtemp(prefix="proofrun-"), list[RunningApp]()
    own = (frozen.DIGEST, frozen.TEXT, trials.FOLDER)
    env = {name: value for name, value in requester.env.items() if name not in own}
    env |= {_MARK: scratch, reporting.INSIDE_TESTS: "1"}  # to the hooks, the app is what a test started

    def new_app() -> RunningApp:
        apps.append(RunningApp(scenario.app, env, requester.request.umask))
        return apps[-1]

    def clean_up() -> None:
        for app in apps:
            app.stop()
        leftover_processes.end_marked(_MARK, os.fsencode(scratch))
        shutil.rmtree(scratch, ignore_errors=True)

    # Playwright's driver takes this process's variables. It is no part of what is tested, so it gets no hook.
    os.environ.update({_MARK: scratch, "TMPDIR": scratch, "NODE_OPTIONS": "", "PWDEBUG": "0"})
    with _always(clean_up):
        yield _Workspace(env, Path(scratch), new_app)


@contextmanager
def _always(clean_up: Callable[[], None]) -> Iterator[None]:
    """Cleans up after the block, or on a signal. That exits at once, since Playwright cannot be unwound."""

    def end(number: int, _: object) -> None:
        for each in signals.ENDING:
            signal.signal(each, signal.SIG_IGN)
        clean_up()
        os._exit(128 + number)

    before = {number: signal.signal(number, end) for number in signals.ENDING}
    try:
        yield
    finally:
        with signals.uninterrupted():
            clean_up()
        for number, handler in before.items():
            signal.signal(number, handler)
