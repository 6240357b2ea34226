"""Derives a check's status from its receipts and the current code.

A check is PASS or FAIL only if the same invocation ran, undisturbed, on the files that the check depends on
as they are now, and in a context that still holds. It is NOT RUN if that invocation has never run, or
if such a run could not tell, and otherwise STALE.
A check may also require the same HEAD, or a run within its `max_age`.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from proofrund.kernel.context.parts import Change, Comparison, Kind, ran_elsewhere, read_the_same
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.log.history import ANY_HEAD, ResultOnCode, Runs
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
    COULD_NOT_TELL = auto()


class Standing(NamedTuple):
    """A check's status, with the receipt and the cause behind it."""

    status: Status
    receipt: Receipt | None = None
    cause: Cause | None = None
    flaky: bool = False
    origin: str = ""
    """Where the receipt was made, if it is borrowed from another log."""
    changes: Sequence[Change] = ()
    """How the context has changed, if that is the cause."""

    @property
    def current_run(self) -> Receipt | None:
        """The receipt, if it is for the code and context as they are now."""
        return self.receipt if self.cause in (None, Cause.COULD_NOT_TELL) else None


def derive(
    runs: Runs | None,
    latest_by_name: Receipt | None,
    subject: Node,
    head: str | None,
    binds_head: bool,
    max_age: float | None,
    now: datetime,
    compare: Callable[[ResultOnCode], Comparison],
) -> Standing:
    """Returns a check's status.

    `runs` are the runs of its current invocation, and `latest_by_name` is its latest run of any invocation.
    """
    if runs is None:
        return Standing(Status.NOT_RUN, latest_by_name, Cause.OTHER_INVOCATION if latest_by_name else None)
    digest = subject.digest.hex()
    results = list(runs.on(digest, head if binds_head else ANY_HEAD))
    result, changes = _in_this_context(results, compare)
    receipt = result.receipt if result else runs.latest
    origin = result.origin if result else runs.origin
    if subject.unreadable and (not result or receipt.passed):
        return Standing(Status.STALE, receipt, Cause.UNREADABLE, origin=origin)
    if not changes and not receipt.held_still(binds_head):
        return Standing(Status.STALE, receipt, Cause.DISTURBED, origin=origin)
    if not result:
        same_files, changes = _in_this_context(list(runs.on(digest, ANY_HEAD)), compare)
        if not same_files or not same_files.receipt.held_still(binds_head=False):
            return Standing(Status.STALE, receipt, Cause.FILES_CHANGED, origin=origin)
        if not changes:
            return Standing(Status.STALE, same_files.receipt, Cause.HEAD_MOVED, origin=same_files.origin)
        receipt, origin = same_files.receipt, same_files.origin
    if changes or not result:
        return Standing(Status.STALE, receipt, Cause.CONTEXT_CHANGED, origin=origin, changes=changes)
    if max_age and not -_CLOCK_SLACK_SECONDS <= (now - receipt.finished_at).total_seconds() <= max_age:
        return Standing(Status.STALE, receipt, Cause.TOO_OLD, origin=origin)
    if receipt.could_not_tell:
        return Standing(Status.NOT_RUN, receipt, Cause.COULD_NOT_TELL, origin=origin)
    is_flaky = result.flaky or (len(results) > 1 and _is_contradicted(result, results, compare))
    return Standing(Status.PASS if receipt.passed else Status.FAIL, receipt, flaky=is_flaky, origin=origin)


def _in_this_context(
    results: Sequence[ResultOnCode], compare: Callable[[ResultOnCode], Comparison]
) -> tuple[ResultOnCode | None, Sequence[Change]]:
    """Returns the newest result whose context holds. If none does, returns one with its changes."""
    later: list[tuple[ResultOnCode, Comparison]] = []
    for result in results:
        compared = compare(result)
        if not compared.changes:
            # A pass that does not fit this worktree must not take away one that does.
            telling = (other for each, other in later if not (each.origin and each.receipt.passed))
            if all(ran_elsewhere(other, compared.context) for other in telling):
                return result, ()
            break
        later.append((result, compared))
    if not later:
        return None, ()
    newest, compared = min(later, key=lambda pair: bool(pair[0].origin))
    return newest, compared.changes


def _is_contradicted(
    result: ResultOnCode, results: Sequence[ResultOnCode], compare: Callable[[ResultOnCode], Comparison]
) -> bool:
    """True if a run with the other outcome had the same context, as far as both of them saw it."""
    opposite = [each for each in results if each.flaky or each.receipt.contradicts(result.receipt)]
    for other in opposite:
        context, changes = compare(other)
        is_as_then = all(change.kind in (Kind.WRITTEN, Kind.OUTPUT) for change in changes)
        is_comparable = other.receipt.context and other.receipt.held_still(binds_head=False) and is_as_then
        if is_comparable and read_the_same(context, compare(result).context):
            return True
    return False


def overall(gating: Iterable[Status]) -> Status:
    """Returns the worst status of the gating checks, or NOT RUN if there are none."""
    present = set(gating)
    return next((status for status in Status if status in present), Status.NOT_RUN)
