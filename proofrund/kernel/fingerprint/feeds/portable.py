"""Reports changes on any platform, using watchfiles. It can lose events silently, so it is not exact."""

import os
import time

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from proofrund.kernel.fingerprint.events import Event, Happened
from proofrund.kernel.fingerprint.feeds.base import Feed

_RETRY_SECONDS = 60


class _NothingPendingError(Exception):
    pass


class _StopIfIdle:
    """A stop event that makes `RustNotify.watch` return at once, where its shortest timeout is a millisecond.

    Pending events are returned after the second look. It raises, since a plain stop discards new events.
    """

    def __init__(self) -> None:
        self._looks = 0

    def is_set(self) -> bool:
        self._looks += 1
        if self._looks > 3:
            raise _NothingPendingError
        return False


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
            self._watcher = RustNotify(
                [os.fsdecode(self._root[:-1])],
                debug=False,
                force_polling=False,
                poll_delay_ms=0,
                recursive=True,
                ignore_permission_denied=True,
            )
        except (OSError, RuntimeError, ValueError):
            self._retry_at = time.monotonic() + _RETRY_SECONDS  # Until then, sweeps keep snapshots correct.

    def drain(self) -> list[Event]:
        if self._watcher is None:
            if time.monotonic() >= self._retry_at:
                self._start()
            return []
        try:
            changes = self._watcher.watch(0, 0, 1, _StopIfIdle())
        except _NothingPendingError:
            return []
        except (OSError, RuntimeError):  # An error, such as a non-UTF-8 name, ends the watcher for good.
            self._stop()
            return []
        if changes == "signal":
            raise KeyboardInterrupt
        if isinstance(changes, str):
            return []
        return [
            Event(
                Happened.GONE if change == Change.deleted else Happened.TOUCHED, path.removeprefix(self._root)
            )
            for change, name in changes
            if (path := os.fsencode(name)).startswith(self._root)
        ]

    def close(self) -> None:
        self._stop()
        super().close()

    def _stop(self) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher = None
