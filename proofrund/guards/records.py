"""Defines what guards judge, and what they find."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.text import printable

OnStep = Callable[[], None]
"""Is called at each step of reading a text, and may give up by raising `CannotTellError`."""


class Edit(NamedTuple):
    """One file's text before and after a change. Paths start at the worktree's root."""

    path: bytes
    old: bytes
    new: bytes
    old_path: bytes | None = None
    """Set if the file was moved."""


class Span(NamedTuple):
    """The lines that a guard flags. They count from 1, and the first is the one to report."""

    first: int
    last: int
    detail: str = ""


class Hit(msgspec.Struct, frozen=True):
    guard: str
    file: str
    line: int
    message: str
    exempt_because: str | None = None

    def __str__(self) -> str:
        what = f"exempt: {self.exempt_because}" if self.exempt_because else self.message
        return printable(f"{self.file}:{self.line}: {self.guard}: {what}")


class GuardResult(msgspec.Struct):
    name: str
    flagged: list[Hit] = []
    exempt: list[Hit] = []
    problem: str | None = None
    """Why the guard could not judge all of the change."""

    @property
    def passes(self) -> bool:
        return not (self.flagged or self.problem)


class CannotTellError(ProofRunError):
    """A guard gave no answer for a text."""
