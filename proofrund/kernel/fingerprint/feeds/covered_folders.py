"""Stands in for watchfiles on Linux, where that watches every folder, ignored or not, and follows links.

A large node_modules then stops the whole daemon for so long that its clients take it for frozen. And the
events of a folder that a link leads to, such as a workspace's package, come under only one of its names.
"""

import os
import time

from proofrund.kernel.fingerprint.events import Event
from proofrund.kernel.fingerprint.feeds.base import Feed, FeedUnavailableError
from proofrund.kernel.host.inotify_feed import InotifyFeed

MAX_FOLDERS_FOR_WATCHFILES = 8_000
_RETRY_SECONDS = 60


def suits_watchfiles(root: bytes) -> bool:
    """True if the worktree has few folders, and no link to one."""
    return not any(
        count >= MAX_FOLDERS_FOR_WATCHFILES or os.path.islink(folder)
        for count, (folder, _, _) in enumerate(os.walk(root, followlinks=True))
    )


class CoveredFoldersFeed(Feed):
    """Watches only what the scan covers. It is not exact, so it works on any file system."""

    name = "inotify with sweeps"
    reports_saves = True

    def __init__(self, root: bytes, reason: str) -> None:
        super().__init__()
        self.reason = reason
        self._root = root
        self._wanted: dict[bytes, os.stat_result] = {}
        self._source = Feed()
        self._retry_at = 0.0
        self._start()

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        self._wanted[path] = info
        try:
            return self._source.watch(path, info)
        except FeedUnavailableError:
            self._pause()
            return False

    def unwatch(self, path: bytes) -> None:
        self._wanted.pop(path, None)
        self._source.unwatch(path)

    def drain(self) -> list[Event]:
        if time.monotonic() >= self._retry_at:
            self._start()
        return self._source.drain()

    def close(self) -> None:
        self._source.close()
        super().close()

    def _start(self) -> None:
        try:
            self._source, self._retry_at = InotifyFeed(self._root, local_only=False), float("inf")
            for path, info in self._wanted.items():
                self._source.watch(path, info)
        except FeedUnavailableError:
            self._pause()

    def _pause(self) -> None:
        """Gives back every watch, since other programs need them too. Sweeps keep snapshots correct."""
        self._source.close()
        self._source, self._retry_at = Feed(), time.monotonic() + _RETRY_SECONDS
