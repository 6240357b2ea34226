"""Freezes a browser scenario as the repro of a fix. Every stage then plays that copy, not the file."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from hashlib import sha256

from msgspec.structs import replace

from proofrund.browser import frozen
from proofrund.browser.scenario import Scenario
from proofrund.fix import messages
from proofrund.fix.records import REPRO, FixOpened
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ConfigError, MissingExtraError, UsageError
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.host.process import Caller, resolve
from proofrund.kernel.runner.command import Command
from proofrund.kernel.text import printable, storable
from proofrund.kernel.worktree import Project


def as_repro(project: Project, options: messages.FixInit, caller: Caller) -> messages.FixInit:
    """Returns the options with the repro and the terms that their scenario implies, if they have one."""
    if not options.scenario:
        return options
    if options.terms.image:
        raise UsageError("--scenario cannot go with --image, since it is played by this machine's browser")
    typed, text = options.scenario.path, options.scenario.text
    scenario = _parsed(text, os.fsdecode(typed))
    path = real_path(os.path.join(caller.cwd, typed))
    if storable(path).encode() != path or b"\n" in path or b"\0" in text:
        raise UsageError("the scenario and its path must be UTF-8")
    if redactor_in(caller.cwd, caller.env).finds_whole_secret(text):
        raise UsageError(f"{printable(typed)} holds a literal secret; type it with `value_from: VARIABLE`")
    terms = replace(options.terms, require_env=(*options.terms.require_env, *scenario.variables))
    if path.startswith(top := project.path.rstrip(b"/") + b"/"):
        pattern = "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path.removeprefix(top).decode())
        terms = replace(terms, test_globs=(*terms.test_globs, pattern))
        path = os.path.relpath(path, os.path.realpath(caller.cwd))
    file = ("./" if path.startswith(b"-") else "") + path.decode()
    return replace(options, repro=shlex.join([*_this_proofrun(caller), "browser", file]), terms=terms)


def held_to(text: bytes, repro: Command) -> Command:
    return replace(repro, env=repro.env | {frozen.DIGEST: sha256(text).hexdigest()})


def as_declared(command: Command) -> Command:
    """Undoes `held_to`."""
    return replace(command, env={name: value for name, value in command.env.items() if name != frozen.DIGEST})


def environment(project: Project, opened: FixOpened) -> Mapping[str, str]:
    """Returns the variables that give the repro its frozen scenario."""
    text = _frozen_text(project, opened)
    return {frozen.TEXT: os.fsdecode(text)} if text else {}


def frozen_scenario(project: Project, opened: FixOpened) -> Scenario | None:
    text = _frozen_text(project, opened)
    return _parsed(text, "the frozen scenario") if text else None


def app_command(file: messages.ScenarioFile) -> tuple[str, ...]:
    return _parsed(file.text, os.fsdecode(file.path)).app.start


def require_browser(env: Mapping[str, str]) -> None:
    """Raises unless a scenario can be played here."""
    try:
        from proofrund.browser.chromium import require_chromium
    except ModuleNotFoundError:
        raise MissingExtraError("playwright", "browser") from None
    require_chromium(env)


def _frozen_text(project: Project, opened: FixOpened) -> bytes | None:
    digest = frozen.digest_in(opened.commands[REPRO])
    return project.worktree.log.data.stored(digest) if digest else None


def _parsed(text: bytes, name: str) -> Scenario:
    from proofrund.browser.scenario_file import parse_scenario  # most fixes do without it

    try:
        return parse_scenario(text, name)
    except ConfigError as error:
        raise UsageError(str(error)) from None


def _this_proofrun(caller: Caller) -> list[str]:
    """Returns the words that start this installation, which PATH may not lead to."""
    found = resolve("proofrun", caller.cwd, caller.env.get("PATH", os.defpath))
    own = os.path.join(os.path.dirname(sys.executable), "proofrun")
    if found and os.path.realpath(found.path) == os.path.realpath(own):
        return ["proofrun"]
    return [sys.executable, "-P", "-m", "proofrun_cli"]
