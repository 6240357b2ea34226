"""Says what a repair would run, and whether each program is there, without running anything."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.run import executable_of
from proofrund.kernel.text import command_line, printable
from proofrund.kernel.worktree import Project


def programs_of(command: Command) -> list[str]:
    words = command.argv[2].split() if command.argv[:2] == ("sh", "-c") else command.argv
    return list(words[:1])


class Readiness(NamedTuple):
    text: str
    missing: list[str]


def readiness(project: Project, commands: Mapping[str, Command], caller: Caller) -> Readiness:
    """Looks up the programs of each command. `commands` is keyed by what each is called in the text."""
    lines, missing = [], []
    for name, command in commands.items():
        absent = [
            program
            for program in programs_of(command)
            if not executable_of(replace(command, argv=(program,)), project.worktree.root, caller)
        ]
        missing += absent
        state = f"not found: {printable(', '.join(absent))}" if absent else "ready"
        lines.append(f"{name:<10}{command_line(command.argv)}  ({state})\n")
    return Readiness("".join(lines), list(dict.fromkeys(missing)))
