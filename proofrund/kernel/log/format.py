"""Lets features add their own kinds of log entry, without the kernel importing them."""

from collections.abc import Sequence
from typing import Protocol, get_type_hints

import msgspec

from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.records import Record


class Retained(msgspec.Struct):
    """The stored data that must be kept, each item by its digest or id."""

    outputs: set[str] = set()
    listings: set[str] = set()
    versions: set[str] = set()
    evidence_packages: set[str] = set()
    earlier_versions: set[str] = set()
    """Needed only to export a recent fix. `proofrun gc` drops them, and the daily clean-up does not."""


class EntryIndex(Protocol):
    """What one feature remembers of the log."""

    def add(self, entry: BaseEntry) -> None:
        """Takes each entry in order, and ignores those of other features."""

    def entries(self) -> Sequence[BaseEntry]:
        """Returns the entries that would rebuild this index."""

    def retain(self, retained: Retained) -> None:
        """Adds the stored data that this feature still needs."""


class LogFormat:
    """Every kind of entry that a log may hold, and the indexes to keep of them."""

    def __init__(self, record: type[Record], indexes: Sequence[type[EntryIndex]] = ()) -> None:
        """`record` narrows the type of `Record.entry` to a union of all the kinds."""
        self.indexes = indexes
        self.decode_record = msgspec.json.Decoder(record).decode
        self._entry = get_type_hints(record)["entry"]

    def decode_entry(self, text: msgspec.Raw) -> BaseEntry:
        entry: BaseEntry = msgspec.json.decode(text, type=self._entry)
        return entry

    def decode_entries(self, packed: msgspec.Raw) -> list[BaseEntry]:
        entries: list[BaseEntry] = msgspec.msgpack.decode(packed, type=list[self._entry])  # type: ignore[name-defined]
        return entries
