"""Defines the ways to corrupt data, and chooses those that suit a table."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from proofrund.kernel.text import printable

Holds = Literal["numbers", "dates", "text", "other"]

_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|code|ref|sku|uuid))\s*$|[a-z]I[dD]$")


class Kind(StrEnum):
    BLANK = "blanked values"
    DUPLICATE_KEYS = "duplicate keys"
    DUPLICATE_ROWS = "duplicate rows"
    BROKEN_REFERENCES = "broken references"
    UNKNOWN_CATEGORIES = "unknown categories"
    NEGATIVE = "negative amounts"
    HUGE = "huge amounts"
    FUTURE = "future dates"
    DROPPED_ROWS = "dropped rows"
    EMPTY = "an empty table"


class Column(NamedTuple):
    name: str
    holds: Holds
    distinct: bool
    """True if no value repeats."""


class Table(NamedTuple):
    name: tuple[str, ...]
    """The schema and name in a database. Empty for a CSV file."""
    columns: tuple[Column, ...]
    row_count: int


class Corruption(NamedTuple):
    table: Table
    kind: Kind
    position: int | None = None
    """The column's index, or None if the corruption affects whole rows."""
    first_row_only: bool = False

    @property
    def column(self) -> Column | None:
        return None if self.position is None else self.table.columns[self.position]

    @property
    def rows(self) -> range:
        """The rows to corrupt.

        Usually all but the first, so that no filter hides the damage and a column still keeps its type.
        """
        count = self.table.row_count
        if self.kind in (Kind.EMPTY, Kind.DUPLICATE_ROWS):
            return range(count)
        return range(min(1, count)) if self.first_row_only or count == 1 else range(1, count)

    @property
    def key_source_row(self) -> int:
        """The row whose key is copied to the corrupted rows, to make duplicate keys."""
        return self.table.row_count - 1 if self.first_row_only else 0

    def __str__(self) -> str:
        place = ".".join((*self.table.name, *([self.column.name] if self.column else [])))
        words = f"{self.kind} in {place}" if place else str(self.kind)
        return printable(words + (" (first row)" if self.first_row_only else ""))


def corruptions(table: Table) -> list[Corruption]:
    """Returns every corruption that suits the table, in the order of `Kind`."""
    found = [Corruption(table, kind) for kind in (Kind.DUPLICATE_ROWS, Kind.DROPPED_ROWS, Kind.EMPTY)]
    for position, column in enumerate(table.columns):
        found += [Corruption(table, kind, position) for kind in _kinds(column)]
    return sorted(found, key=lambda corruption: list(Kind).index(corruption.kind))


def first_row_versions(found: Sequence[Corruption]) -> list[Corruption]:
    """Returns a first-row version of each corruption that skips the first row.

    Together they reach every row, which matters to a test that reads only one row.
    """
    return [each._replace(first_row_only=True) for each in found if each.rows.start]


def _kinds(column: Column) -> Iterator[Kind]:
    is_key = bool(_KEY_NAME.search(column.name))
    yield Kind.BLANK
    if column.distinct:
        yield Kind.DUPLICATE_KEYS
    if column.holds == "numbers":
        yield from (Kind.BROKEN_REFERENCES if is_key else Kind.HUGE, Kind.NEGATIVE)
    elif column.holds == "text":
        yield Kind.BROKEN_REFERENCES if is_key else Kind.UNKNOWN_CATEGORIES
    elif column.holds == "dates":
        yield Kind.FUTURE
