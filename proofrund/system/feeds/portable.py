"""The portable feed. It loses events without a sign, so it never vouches for an answer."""

import os
import time

# The public `watch` blocks until there are changes; this is the documented class behind it.
from watchfiles._rust_notify import RustNotify

from proofrund.core.events import Event, Happened
from proofrund.system.feeds.base import Feed

_DELETED = 3
_RETRY_SECONDS = 60


class WatchfilesFeed(Feed):
    name = "watchfiles"

    def __init__(self, root: bytes, reason: str) -> None:
        super().__init__()
        self.reason = reason
        self._root = root + b"/"
        self._watcher: RustNotify | None = None
        self._retry_at = 0.0
        self._start()

    def _start(self) -> None:
        try:
            self._watcher = RustNotify([os.fsdecode(self._root[:-1])], False, False, 0, True, True)
        except (OSError, RuntimeError, ValueError):
            self._retry_at = time.monotonic() + _RETRY_SECONDS  # sweeps keep the answers right meanwhile

    def drain(self) -> list[Event]:
        if self._watcher is None:
            if time.monotonic() >= self._retry_at:
                self._start()
            return []
        try:
            changes = self._watcher.watch(0, 1, 1, None)
        except (OSError, RuntimeError):  # it stays broken, after a name that is not UTF-8 for one
            self._watcher.close()
            self._watcher = None
            return []
        if isinstance(changes, str):
            return []
        return [
            Event(Happened.GONE if change == _DELETED else Happened.TOUCHED, path.removeprefix(self._root))
            for change, name in changes
            if (path := os.fsencode(name)).startswith(self._root)
        ]

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        super().close()
