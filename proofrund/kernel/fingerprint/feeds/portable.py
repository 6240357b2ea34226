"""Reports changes on any platform, using watchfiles. It can lose events silently, so it is not exact."""

import os
import time
from collections.abc import Generator

from watchfiles import Change, watch

from proofrund.kernel.fingerprint.events import Event, Happened
from proofrund.kernel.fingerprint.feeds.base import Feed

_RETRY_SECONDS = 60


class WatchfilesFeed(Feed):
    name = "watchfiles"

    def __init__(self, root: bytes, reason: str) -> None:
        super().__init__()
        self.reason = reason
        self._root = root + b"/"
        self._batches: Generator[set[tuple[Change, str]], None, None] | None = None
        self._retry_at = 0.0
        self._start()

    def _start(self) -> None:
        # With these timings, each step of the generator returns the pending events within a millisecond.
        batches = watch(
            os.fsdecode(self._root[:-1]),
            watch_filter=None,
            debounce=0,
            step=1,
            rust_timeout=1,
            yield_on_timeout=True,
            debug=False,
            force_polling=False,
            ignore_permission_denied=True,
        )
        try:
            next(batches)  # Watching starts at the first step.
            self._batches = batches
        except (OSError, RuntimeError, ValueError):
            self._retry_at = time.monotonic() + _RETRY_SECONDS  # Until then, sweeps keep snapshots correct.

    def drain(self) -> list[Event]:
        if self._batches is None:
            if time.monotonic() >= self._retry_at:
                self._start()
            return []
        try:
            changes = next(self._batches)
        except (OSError, RuntimeError):  # An error, such as a non-UTF-8 name, ends the generator for good.
            self._batches = None
            return []
        return [
            Event(
                Happened.GONE if change is Change.deleted else Happened.TOUCHED, path.removeprefix(self._root)
            )
            for change, name in changes
            if (path := os.fsencode(name)).startswith(self._root)
        ]

    def close(self) -> None:
        if self._batches:
            self._batches.close()
            self._batches = None
        super().close()
