"""Defines the interface of a change feed, which reports file system events in a worktree."""

import os
import threading
from typing import NamedTuple

from proofrund.kernel.fingerprint.events import Event


class FeedUnavailableError(Exception):
    """This feed cannot cover the worktree; the message says why."""


class Changed(NamedTuple):
    paths: list[bytes]
    unwatched: list[bytes]
    """The folders in which the feed sees nothing."""


class Feed:
    """The base feed. It reports nothing, so every snapshot needs a sweep. Paths are relative to the root."""

    name = "none"
    exact = False
    """True if every finished write is in the next `drain`, or is reported as lost."""
    reports_saves = False
    """True if its events tell each save from the next, and say when one is complete."""
    reason = ""
    """Why this feed is in use instead of a better one."""

    def __init__(self) -> None:
        self._interrupted = threading.Event()

    @property
    def is_trusted(self) -> bool:
        """True if some answers rest on this feed alone, so that it must be told about each hard link."""
        return self.exact

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        """Watches a folder, or a file with several hard links. Returns True for a newly watched inode."""
        return False

    def unwatch(self, path: bytes) -> None:
        pass

    def wake_on(self, folder: bytes) -> None:
        """Makes `wait` return when something happens in this folder, given as an absolute path."""

    def drain(self) -> list[Event]:
        """Returns the events since the last call, without waiting."""
        return []

    def can_list_changes(self) -> bool:
        """True if `changed_paths` is likely to have an answer."""
        return False

    def changed_paths(self) -> Changed | None:
        """Returns every path that changed since the last call. After None, the caller must sweep."""
        return None

    def wait(self, closely: bool) -> bool:
        """Blocks until there may be events to drain. Returns False if nothing but time ended the wait.

        Set `closely` during a run, to get them sooner.
        """
        was_woken = self._interrupted.wait(0.003 if closely else 0.1)
        self._interrupted.clear()
        return was_woken

    def interrupt(self) -> None:
        self._interrupted.set()

    def close(self) -> None:
        self.interrupt()
