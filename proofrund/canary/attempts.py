"""One deliberate breakage, what came of it, and what all of them add up to."""

from collections.abc import Callable
from enum import StrEnum
from typing import Literal, NamedTuple

import msgspec

Mode = Literal["code", "data", "dbt"]

OUT_OF_BUDGET = "the budget ended"
"""The one reason for a skip that leaves coverage incomplete."""


class Outcome(StrEnum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    NO_OP = "no-op"
    UNDONE = "undone by a rebuild"
    BROKE = "broke the run"


class Tried(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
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
    file: bytes
    """From the worktree's root."""
    line: int | None
    kind: str
    description: str
    content: Callable[[], bytes | None]
    """The whole broken file. None, or the bytes that it already has, is a no-op."""
    remains: Callable[[bytes], bool] | None = None
    """Whether the file at this absolute path still holds the damage, where its bytes do not tell."""
    no_op_edit: Callable[[bool], bytes] | None = None
    """The whole file with its meaning unchanged, laid out untidily if asked."""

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
    """Every attempt that was found was either tried or skipped."""

    mode: Mode
    found: int = 0
    tried: tuple[Tried, ...] = ()
    skipped: dict[str, int] = {}
    """How many, by reason."""
    problem: str | None = None
    """Why nothing can be concluded."""
    live_tests: tuple[str, ...] = ()
    """Seen to turn from a pass to a failure. Only dbt's tests are judged one by one."""
    dead_tests: tuple[str, ...] = ()
    """Green tests that no attempt could fail."""
    unsettled_tests: tuple[str, ...] = ()
    """Green tests that were not shown to be either."""

    def __post_init__(self) -> None:
        if self.found != len(self.tried) + sum(self.skipped.values()):
            raise ValueError("the attempts found are not those tried and those skipped")

    def having(self, outcome: Outcome) -> list[Tried]:
        return [tried for tried in self.tried if tried.outcome is outcome]
