"""Stands in for watchfiles on Linux, in a worktree with too many folders to watch them all.

There watchfiles adds a watch to every folder, ignored or not, and follows links. In a large node_modules that
stops the whole daemon for so long that its clients take it for frozen.
"""

import os
from itertools import islice

from proofrund.kernel.fingerprint.events import Event
from proofrund.kernel.fingerprint.feeds.base import Feed, FeedUnavailableError
from proofrund.kernel.host.inotify_feed import InotifyFeed

MAX_FOLDERS_FOR_WATCHFILES = 8_000


def has_too_many_folders(root: bytes) -> bool:
    return any(islice(os.walk(root, followlinks=True), MAX_FOLDERS_FOR_WATCHFILES, None))


class CoveredFoldersFeed(Feed):
    """Watches only what the scan covers. It is not exact, so it works on any file system."""

    name = "inotify with sweeps"

    def __init__(self, root: bytes, reason: str) -> None:
        super().__init__()
        self.reason = reason
        self._source: Feed = InotifyFeed(root, local_only=False)

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        try:
            return self._source.watch(path, info)
        except FeedUnavailableError:  # Other programs need watches too, and sweeps keep snapshots correct.
            self._source.close()
            self._source = Feed()
            return False

    def unwatch(self, path: bytes) -> None:
        self._source.unwatch(path)

    def drain(self) -> list[Event]:
        return self._source.drain()

    def close(self) -> None:
        self._source.close()
        super().close()
