"""Keeps the contexts that questions are using in memory. One can take megabytes, so the others go soon."""

import threading
import time
from collections.abc import Callable

from proofrund.kernel.context.parts import Context

_MAX_CONTEXTS = 128
_UNUSED_SECONDS = 15


class RecentContexts:
    """Only reading a new context drops others, so a question after a pause finds its own still there."""

    def __init__(self, read: Callable[[str], Context], unused_seconds: float = _UNUSED_SECONDS) -> None:
        self._read, self._unused_seconds = read, unused_seconds
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, Context]] = {}
        """Each with the time of its last use."""

    def __call__(self, digest: str) -> Context:
        context = known[1] if (known := self._kept.get(digest)) else self._read(digest)
        with self._lock:
            now = time.monotonic()
            if not known:
                newest = sorted(self._kept.items(), key=lambda each: -each[1][0])[: _MAX_CONTEXTS - 1]
                self._kept = {name: kept for name, kept in newest if now - kept[0] < self._unused_seconds}
            self._kept[digest] = now, context
        return context
