"""Defines a canary's log entry, and tells whether it still applies to the current code."""

from datetime import datetime

import msgspec

from proofrund.canary.attempts import Mode, Outcome, Tried
from proofrund.canary.verdict import Verdict
from proofrund.kernel.log.entry import BaseEntry, Fingerprint
from proofrund.kernel.log.format import Retained
from proofrund.kernel.text import printable, some_of

MAX_SURVIVORS_IN_LOG = 50


class CanaryResult(BaseEntry, frozen=True, kw_only=True, tag="canary"):
    project: str
    check: str
    invocation: str
    fingerprint: Fingerprint
    subject: str
    started_at: datetime
    duration_ms: int
    mode: Mode
    verdict: Verdict
    reason: str
    found: int
    outcomes: dict[Outcome, int]
    skipped: dict[str, int]
    survivors: tuple[Tried, ...] = ()
    """The first `MAX_SURVIVORS_IN_LOG` attempts that survived."""
    dead_tests: tuple[str, ...] = ()
    base: str | None = None
    """The commit that changed lines were counted from."""
    files: tuple[str, ...] = ()
    """The data files that were asked for."""


class CanaryStanding(msgspec.Struct, frozen=True, gc=False):
    stale: bool
    """True if the code or the command has changed since the canary ran."""
    result: CanaryResult

    @property
    def word(self) -> str:
        return "STALE" if self.stale else self.result.verdict.value

    @property
    def shortfall(self) -> str | None:
        """Says why it does not show that the tests can fail on this code, as in "is STALE"."""
        if self.stale:
            return "is STALE"
        if self.result.verdict is Verdict.CAN_FAIL:
            return None
        details = ": ".join(filter(None, (self.result.reason, some_of(self.result.dead_tests, limit=10))))
        return f"is {self.word} ({printable(details)})"


class Canaries:
    """Keeps the latest canary result of each check in a log."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], CanaryResult] = {}

    def add(self, entry: BaseEntry) -> None:
        if isinstance(entry, CanaryResult):
            self._latest[entry.project, entry.check] = entry

    def entries(self) -> list[CanaryResult]:
        return list(self._latest.values())

    def retain(self, retained: Retained) -> None:
        """Does nothing, because canary results refer to no stored data."""

    def standing(self, project: str, check: str, invocation: str, subject: bytes) -> CanaryStanding | None:
        """Returns the check's latest canary result and whether it is stale, or None if it has none."""
        if not (result := self._latest.get((project, check))):
            return None
        return CanaryStanding((result.invocation, result.subject) != (invocation, subject.hex()), result)
