"""The portable feed. It loses events without a sign, so it never vouches for an answer."""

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
        # With these timings, each step of the generator returns what has come, within a millisecond.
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
            next(batches)  # the watching begins here
            self._batches = batches
        except (OSError, RuntimeError, ValueError):
            self._retry_at = time.monotonic() + _RETRY_SECONDS  # sweeps keep the answers right meanwhile

    def drain(self) -> list[Event]:
        if self._batches is None:
            if time.monotonic() >= self._retry_at:
                self._start()
            return []
        try:
            changes = next(self._batches)
        except (OSError, RuntimeError):  # it stays broken, after a name that is not UTF-8 for one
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
