"""What a change feed reports."""

from enum import Enum, auto
from typing import NamedTuple


class Happened(Enum):
    WRITING = auto()
    CLOSED = auto()
    CREATED = auto()
    MOVED_IN = auto()
    GONE = auto()
    TOUCHED = auto()
    """Attributes changed; from a feed that is not exact, any change but a removal."""
    LOST = auto()
    """An exact feed dropped events."""


class Event(NamedTuple):
    happened: Happened
    path: bytes


class Restamp(NamedTuple):
    """A scan found that a covered file's stat stamp moved."""

    path: bytes
    changed_by_ns: int
    """The latest moment at which that can have happened."""
    only_ctime: bool
