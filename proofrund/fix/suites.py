"""Chooses the commands of a new fix. Where no suite is given or required, it detects the project's own."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.fix import messages, opening
from proofrund.kernel.config.detection import config_of, detect_checks
from proofrund.kernel.config.detection.containers import without_host_paths
from proofrund.kernel.config.detection.placing import in_turn
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.needs import needs_for
from proofrund.kernel.runner.run import executable_of
from proofrund.kernel.text import command_line
from proofrund.kernel.worktree import Project


class ChosenCommands(NamedTuple):
    commands: tuple[Command, ...]
    """The repro, and then the suites."""
    suites_detected: bool
    notes: list[str]
    """Tells the user what was detected, and what became of it."""


def choose(project: Project, options: messages.FixInit, caller: Caller, may_guess: bool) -> ChosenCommands:
    """`may_guess` is for suites that run only in a scratch copy, where a wrong guess does no harm."""
    commands = opening.commands_of(project, options, caller.cwd, caller.env)
    if commands[1:]:
        return ChosenCommands(commands, False, [])
    notes = []
    for suite, is_guess, program in _detected(project, bool(options.terms.image)):
        line = command_line(suite.argv)
        if is_guess and not may_guess:
            notes.append(f"The project declares no tests. If `{line}` runs them, give it as --suite.")
        elif why := _why_unusable(project, suite, program, options, caller):
            notes.append(f"The detected suite `{line}` is left out: {why}.")
        else:
            commands += (suite,)
            notes.append(f"The suite `{line}` was detected; --suite names another.")
    return ChosenCommands(commands, bool(commands[1:]), notes)


def _detected(project: Project, in_container: bool) -> list[tuple[Command, bool, str]]:
    """Returns each test command that `proofrun init` would declare, if it is a guess, and its program."""
    declared = {command.argv: command for command in project.commands.values()}
    checks = {check.name: check for check in detect_checks(Path(os.fsdecode(project.path)))}
    if in_container:
        checks = {name: without_host_paths(check) for name, check in checks.items()}
    config = config_of(list(checks.values()))
    suites = []
    for name, check in checks.items():
        if check.kind != "test":
            continue
        # Only a declared check has needs, so any other suite must do its own build.
        builds = [checks[need].command for need in config.needs_of(name)]
        argv = in_turn(*builds, check.command) if builds else check.command
        own = Command(argv, project.name, dict(check.env), check.junit, results=check.results)
        suite = declared.get(check.command, own)
        suites.append((suite, check.is_guess and suite is own, check.executable))
    return suites


def _why_unusable(
    project: Project, suite: Command, runner: str, options: messages.FixInit, caller: Caller
) -> str | None:
    needs = needs_for(project, [name for name in project.commands if project.declared(name, suite)])
    allowed = options.terms.allow_exe
    for command in (*(need.command for need in needs), suite):
        program = command.argv[0]
        if allowed and program not in allowed:
            return f"--allow-exe does not name {program}"
        if options.no_shell and os.path.basename(program) in ("sh", "bash"):
            return "it needs a shell"
    if options.terms.placed(suite).image:  # only a run can tell what the image has
        return None
    is_installed = executable_of(replace(suite, argv=(runner,)), project.worktree.root, caller)
    return None if is_installed else f"{runner} is not installed"
