"""The log entry of a canary, and what it says of the code as it is now."""

from datetime import datetime

import msgspec

from proofrund.core.canary.attempts import Mode, Outcome, Tried
from proofrund.core.canary.verdict import Verdict
from proofrund.core.entry import BaseEntry, Fingerprint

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
    """The first few."""
    dead_tests: tuple[str, ...] = ()
    base: str | None = None
    """The commit that changed lines were counted from."""
    files: tuple[str, ...] = ()
    """The data files that were asked for."""


class CanaryStanding(msgspec.Struct, frozen=True, gc=False):
    stale: bool
    """The code or the command has changed since, so the result speaks of neither."""
    result: CanaryResult

    @property
    def word(self) -> str:
        return "STALE" if self.stale else self.result.verdict.value


def canary_standing(result: CanaryResult | None, invocation: str, subject: bytes) -> CanaryStanding | None:
    if not result:
        return None
    return CanaryStanding((result.invocation, result.subject) != (invocation, subject.hex()), result)
