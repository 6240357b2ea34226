"""Signs entries for the spool, and decides which of its lines still wait for the log, in what order."""

import heapq
import os
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from proofrund.kernel.log.chain import Signer, seal
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.history import History
from proofrund.kernel.log.records import FORMAT_VERSION, Receipt, SpooledEntry


class Waiting(NamedTuple):
    """A verified line of the spool."""

    id: str
    at: datetime
    entry: BaseEntry
    follows: str | None = None


def sealed(
    entries: Sequence[BaseEntry], waiting: Sequence[Waiting], repository: str, head: str | None, key: Signer
) -> Iterator[tuple[str, bytes]]:
    """Yields an id and a signed line for each entry. Their times increase even if the clock goes back."""
    last = next((each for each in reversed(waiting) if each.entry.spool_id), None)
    now = datetime.now(UTC)
    at, follows = (max(now, last.at), last.id) if last else (now, None)
    for entry in entries:
        name, at = os.urandom(16).hex(), at + timedelta(microseconds=1)
        text = msgspec.Raw(msgspec.json.encode(replace(entry, spool_id=name)))
        yield name, seal(SpooledEntry(FORMAT_VERSION, repository, head, follows, at, text), key)
        follows = name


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
