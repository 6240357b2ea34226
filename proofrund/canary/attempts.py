"""Defines an attempt (one deliberate breakage), its outcome, and the findings of a whole canary."""

from collections.abc import Callable
from enum import StrEnum
from typing import Literal, NamedTuple

import msgspec

Mode = Literal["code", "data", "dbt"]

OUT_OF_BUDGET = "the budget ended"
"""The skip reason that makes the verdict CANNOT TELL, because attempts were left untried."""


class Outcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    NO_OP = "no-op"
    UNDONE = "undone by a rebuild"
    BROKE = "broke the run"


class Tried(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """An attempt that was tried, with its outcome."""

    file: str
    line: int | None = None
    kind: str
    description: str
    outcome: Outcome
    note: str = ""
    """What caught it, or how it broke the run."""

    @property
    def summary(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.kind}: {self.description}"


class Attempt(NamedTuple):
    """One deliberate breakage of one file."""

    file: bytes
    """Relative to the worktree's root."""
    line: int | None
    kind: str
    description: str
    content: Callable[[], bytes | None]
    """Returns the whole broken file. None, or the file's original bytes, makes the attempt a no-op."""
    remains: Callable[[bytes], bool] | None = None
    """True if the file at this absolute path is still broken. Used when comparing bytes is not enough."""
    no_op_edit: Callable[[bool], bytes] | None = None
    """Returns the whole file with a harmless edit. Given True, the edit is also badly formatted."""

    def ended(self, outcome: Outcome, note: str = "") -> Tried:
        file = self.file.decode(errors="backslashreplace")
        return Tried(
            file=file,
            line=self.line,
            kind=self.kind,
            description=self.description,
            outcome=outcome,
            note=note,
        )


class Findings(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    """The outcomes of all attempts. Every attempt that was found was either tried or skipped."""

    mode: Mode
    found: int = 0
    tried: tuple[Tried, ...] = ()
    skipped: dict[str, int] = {}
    """The number of skipped attempts, by reason."""
    problem: str | None = None
    """Why nothing can be concluded."""
    live_tests: tuple[str, ...] = ()
    """Tests that passed, then failed on an attempt. Only dbt's tests are judged one by one."""
    dead_tests: tuple[str, ...] = ()
    """Passing tests that no attempt made fail."""
    unsettled_tests: tuple[str, ...] = ()
    """Passing tests that were shown to be neither live nor dead."""

    def __post_init__(self) -> None:
        if self.found != len(self.tried) + sum(self.skipped.values()):
            raise ValueError("the attempts found are not those tried and those skipped")

    def having(self, outcome: Outcome) -> list[Tried]:
        return [tried for tried in self.tried if tried.outcome is outcome]
