"""Derives a check's status from its receipts and the current code.

A check is PASS or FAIL only if the same invocation ran, undisturbed, on the files that the check depends on
as they are now. It is NOT RUN if that invocation has never run, and otherwise STALE. A check may also require
the same HEAD, or a run within its `max_age`.
"""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.log.history import ANY_HEAD, Runs
from proofrund.kernel.log.records import Receipt

_CLOCK_SLACK_SECONDS = 5


class Status(StrEnum):
    """A check's status. The members are ordered from worst to best."""

    FAIL = "FAIL"
    STALE = "STALE"
    NOT_RUN = "NOT RUN"
    PASS = "PASS"


class Cause(Enum):
    """Why a check has no PASS or FAIL for the current code."""

    FILES_CHANGED = auto()
    HEAD_MOVED = auto()
    CONTEXT_CHANGED = auto()
    DISTURBED = auto()
    UNREADABLE = auto()
    TOO_OLD = auto()
    OTHER_INVOCATION = auto()


class Standing(NamedTuple):
    """A check's status, with the receipt and the cause behind it."""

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
    """Returns a check's status.

    `runs` are the runs of its current invocation, and `latest_by_name` is its latest run of any invocation.
    """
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
    """Returns the worst status of the gating checks, or NOT RUN if there are none."""
    present = set(gating)
    return next((status for status in Status if status in present), Status.NOT_RUN)
