"""Queues what a sweep finds, and remembers when the last one was made and how long it took."""

import time
from collections.abc import Iterable

from proofrund.kernel.fingerprint.feeds.base import Feed
from proofrund.kernel.fingerprint.rescan_queue import Depth
from proofrund.kernel.fingerprint.scan import Scan

NEVER = float("inf")
_FEW_FILES = 100
_JUST_NOW_SECONDS = 0.05


class Sweeper:
    """Times are by `time.monotonic`. The tracker's lock guards it."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """How long a sweep takes when few files have changed."""
        self.in_parallel = False
        self._started: float | None = None
        self._last = -NEVER, -NEVER

    def mark(self, scan: Scan) -> None:
        self._started = time.monotonic()
        mark_changed(scan.folders.possibly_changed(self.in_parallel), scan)

    def mark_listed(self, feed: Feed, scan: Scan) -> None:
        """Queues the paths that the feed names, and sweeps only if it cannot name them all."""
        changed = feed.changed_paths()
        if not changed or not scan.is_local:  # Another machine's writes cause no events.
            self.mark(scan)
            return
        scan.queue.mark_paths(changed.paths + changed.unwatched)
        for folder in changed.unwatched:
            scan.queue.mark_folder(folder + b"/", Depth.TREE)

    def updated(self, hashed: int) -> None:
        """Call it after each update of the scan, with the number of files that it hashed."""
        if self._started is not None:
            self._last, self._started = (self._started, time.monotonic()), None
            if hashed < _FEW_FILES:
                self.seconds = self._last[1] - self._last[0]

    def abandon(self) -> None:
        self._started, self._last = None, (-NEVER, -NEVER)

    def has_just_swept(self, since: float) -> bool:
        """True if a sweep began after that moment, and has only just ended."""
        started, ended = self._last
        return started > since and time.monotonic() - ended < _JUST_NOW_SECONDS


def mark_changed(folders: Iterable[bytes], scan: Scan) -> None:
    for prefix in folders:
        scan.queue.mark_changed_folder(prefix)
