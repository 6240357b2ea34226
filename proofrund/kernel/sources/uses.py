"""Defines what the runner hooks report about a run's use of the project's own files."""

from collections.abc import Iterable
from enum import StrEnum

import msgspec

from proofrund.kernel.text import storable


class How(StrEnum):
    LOADED = "loaded"
    """As a module. Only the first importer is seen."""
    OPENED = "opened"
    HANDED = "handed"
    """Opened by code that was given the path. `by` gave it, or is empty for a command line."""
    STARTED = "started"
    """In the command line of a process that a test started. An empty path stands for any such process."""
    SCRIPT = "script"
    """The main file of a process that no test started, and that has no arguments."""
    PROGRAM = "program"
    """The same, with arguments."""
    CRASHED = "crashed"
    """Where an error arose that ended the process, and that the project's code did not raise on purpose."""


class Use(msgspec.Struct, frozen=True, array_like=True, order=True, gc=False):
    """One use of a file. Paths are from the worktree's root."""

    how: How
    path: str
    by: str
    """The nearest of the project's files on the stack. It is empty if a tool acted alone."""


def uses_in(reported: Iterable[bytes]) -> list[Use]:
    """Returns the uses that the hooks reported. A path with a line break in it is left out."""
    fields = (storable(value).split("\n") for value in reported)
    return sorted(Use(How(use[0]), use[1], use[2]) for use in fields if len(use) == 3 and use[0] in list(How))


def emptied(script: bytes) -> bytes:
    """Returns a script that starts as this one does, and does nothing."""
    return script.partition(b"\n")[0] + b"\n" if script.startswith(b"#!") else b""
