"""The rules that turn receipts and the present code into a status."""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.log.history import ANY_HEAD, Runs
from proofrund.kernel.log.records import Receipt

_CLOCK_SLACK_SECONDS = 5


class Status(StrEnum):
    """From worst to best."""

    FAIL = "FAIL"
    STALE = "STALE"
    NOT_RUN = "NOT RUN"
    PASS = "PASS"


class Cause(Enum):
    """Why there is no result for this code."""

    FILES_CHANGED = auto()
    HEAD_MOVED = auto()
    DISTURBED = auto()
    UNREADABLE = auto()
    TOO_OLD = auto()
    OTHER_INVOCATION = auto()


class Standing(NamedTuple):
    status: Status
    receipt: Receipt | None = None
    cause: Cause | None = None
    flaky: bool = False


def derive(
    runs: Runs | None,
    latest_by_name: Receipt | None,
    subject: Node,
    head: str | None,
    binds_head: bool,
    max_age: float | None,
    now: datetime,
) -> Standing:
    if runs is None:
        return Standing(Status.NOT_RUN, latest_by_name, Cause.OTHER_INVOCATION if latest_by_name else None)
    digest = subject.digest.hex()
    result = runs.on(digest, head if binds_head else ANY_HEAD)
    receipt = result.receipt if result else runs.latest
    if subject.unreadable and (not result or receipt.passed):
        return Standing(Status.STALE, receipt, Cause.UNREADABLE)
    if not receipt.held_still(binds_head):
        return Standing(Status.STALE, receipt, Cause.DISTURBED)
    if not result:
        same_files = runs.on(digest, ANY_HEAD)
        if same_files and same_files.receipt.held_still(binds_head=False):
            return Standing(Status.STALE, same_files.receipt, Cause.HEAD_MOVED)
        return Standing(Status.STALE, receipt, Cause.FILES_CHANGED)
    if max_age and not -_CLOCK_SLACK_SECONDS <= (now - receipt.finished_at).total_seconds() <= max_age:
        return Standing(Status.STALE, receipt, Cause.TOO_OLD)
    return Standing(Status.PASS if receipt.passed else Status.FAIL, receipt, flaky=result.flaky)


def overall(gating: Iterable[Status]) -> Status:
    """The worst of the checks that gate. With none, nothing has been shown."""
    present = set(gating)
    return next((status for status in Status if status in present), Status.NOT_RUN)
