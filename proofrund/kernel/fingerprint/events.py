"""Defines the events that a change feed reports, and the stat changes that a scan finds."""

from enum import Enum, auto
from typing import NamedTuple


class Happened(Enum):
    WRITING = auto()
    CLOSED = auto()
    CREATED = auto()
    MOVED_IN = auto()
    GONE = auto()
    TOUCHED = auto()
    """Attributes changed. Watchfiles reports this for every change except a removal."""
    LOST = auto()
    """Inotify dropped events."""


class Event(NamedTuple):
    happened: Happened
    path: bytes


class Restamp(NamedTuple):
    """A covered file whose stat stamp changed, as found by a scan."""

    path: bytes
    changed_by_ns: int
    """The latest moment at which the change can have happened."""
    only_ctime: bool
