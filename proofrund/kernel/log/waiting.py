"""Decides which spooled receipts and entries still wait for the log, and in what order."""

import heapq
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.history import History
from proofrund.kernel.log.records import Receipt


class Waiting(NamedTuple):
    """A verified line of the spool."""

    id: str
    at: datetime
    entry: BaseEntry
    follows: str | None = None


def in_order(spooled: Collection[Waiting], history: History) -> list[Waiting]:
    """Returns those that the history lacks, oldest first.

    An entry counts only with the one that it follows. Otherwise removing one file could drop a failed run
    from a fix, or give a task's number to another.
    """
    new = {each.id: each for each in spooled if not history.has_spooled(each.id)}.values()
    receipts = sorted(
        ((each.at, not each.entry.passed, each.id), each) for each in new if isinstance(each.entry, Receipt)
    )
    entries: dict[str, Waiting] = {}
    for each in sorted(new, key=lambda each: (each.at, each.id)):
        is_linked = not each.follows or each.follows in entries or history.has_spooled(each.follows)
        if is_linked and not isinstance(each.entry, Receipt):
            entries[each.id] = each
    return list(heapq.merge((each for _, each in receipts), entries.values(), key=lambda each: each.at))
