"""The interface of a change feed."""

import os
import threading

from proofrund.kernel.fingerprint.events import Event


class FeedUnavailableError(Exception):
    """This feed cannot cover the worktree; the message says why."""


class Feed:
    """Reports nothing, so every question is answered by a sweep. Paths are relative to the root."""

    name = "none"
    exact = False
    """Whether every finished write is in the next `drain`, or is reported as lost."""
    reason = ""
    """Why this feed and not a better one."""

    def __init__(self) -> None:
        self._interrupted = threading.Event()

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        """Cover a folder, or a file with several hard links. True if that inode was not yet covered."""
        return False

    def unwatch(self, path: bytes) -> None:
        pass

    def wake_on(self, folder: bytes) -> None:
        """End `wait` when something happens in this absolute folder."""

    def drain(self) -> list[Event]:
        return []

    def wait(self, closely: bool) -> None:
        """Return when there may be something to drain. A run in progress needs following `closely`."""
        self._interrupted.wait(0.002 if closely else 0.1)
        self._interrupted.clear()

    def interrupt(self) -> None:
        self._interrupted.set()

    def close(self) -> None:
        self.interrupt()
