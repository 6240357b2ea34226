"""Says what a repair would run, and whether each program is there, without running anything."""

import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command, script_at
from proofrund.kernel.runner.run import executable_of
from proofrund.kernel.text import in_image, printable
from proofrund.kernel.worktree import Project

_OF_THE_SHELL = re.compile(
    r"[.:!{(]+|cd|set|export|source|exec|command|eval|trap|ulimit|umask|unset|read|exit|if|for|while|until|case"
)


def _program_of(command: Command) -> str | None:
    """Returns the program that the command starts with, or None if only running the shell can tell."""
    if (at := script_at(command.argv)) is None:
        return command.argv[0]
    lexer = shlex.shlex(command.argv[at], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):
        for word in lexer:
            if _OF_THE_SHELL.fullmatch(word) or re.search(r"^PATH=|[$`~*<>]", word):
                break
            if not re.match(r"\w+=", word):
                return word
    return None


class Readiness(NamedTuple):
    text: str
    missing: list[str]


def readiness(project: Project, commands: Mapping[str, Command], caller: Caller) -> Readiness:
    """Looks up the program of each command. `commands` is keyed by what each is called in the text."""
    lines, missing = [], []
    for name, command in commands.items():
        if command.image:  # it has been looked up, and only a run can tell what it holds
            state = in_image(command.image, command.setup)
        elif not (program := _program_of(command)):
            state = "left to the shell"
        elif executable_of(replace(command, argv=(program,)), project.worktree.root, caller):
            state = "ready"
        else:
            missing.append(printable(program))
            state = f"{missing[-1]} is not found"
        lines.append(f"{name:<8} {printable(command.line)}  ({state})\n")
    return Readiness("".join(lines), list(dict.fromkeys(missing)))
