"""Chooses the commands of a new fix. Where no suite is given or required, it detects the project's own."""

import os
from pathlib import Path
from typing import NamedTuple

from proofrund.fix import messages, opening
from proofrund.kernel.config.detection import detect_checks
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
    for suite, is_guess in _detected(project):
        line = command_line(suite.argv)
        if is_guess and not may_guess:
            notes.append(f"The project declares no tests. If `{line}` runs them, give it as --suite.")
        elif why := _why_unusable(project, suite, options, caller):
            notes.append(f"The detected suite `{line}` is left out: {why}.")
        else:
            commands += (suite,)
            notes.append(f"The suite `{line}` was detected; --suite names another.")
    return ChosenCommands(commands, bool(commands[1:]), notes)


def _detected(project: Project) -> list[tuple[Command, bool]]:
    """Returns the test commands that `proofrun init` would declare, and whether each is a guess."""
    declared = {command.argv: command for command in project.commands.values()}
    return [
        (declared[check.command], False)
        if check.command in declared
        else (Command(check.command, project.name, dict(check.env)), check.is_guess)
        for check in detect_checks(Path(os.fsdecode(project.path)))
        if check.kind == "test"
    ]


def _why_unusable(project: Project, suite: Command, options: messages.FixInit, caller: Caller) -> str | None:
    needs = needs_for(project, [name for name in project.commands if project.declared(name, suite)])
    allowed = options.terms.allow_exe
    for command in (*(need.command for need in needs), suite):
        program = command.argv[0]
        if allowed and program not in allowed:
            return f"--allow-exe does not name {program}"
        if options.no_shell and os.path.basename(program) in ("sh", "bash"):
            return "it needs a shell"
    return (
        None if executable_of(suite, project.worktree.root, caller) else f"{suite.argv[0]} is not installed"
    )
