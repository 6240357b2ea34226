"""Keeps the contexts that questions are using in memory. One can take megabytes, so the others go soon."""

import threading
import time
from collections.abc import Callable

from proofrund.kernel.context.parts import Context

_MAX_CONTEXTS = 128
_UNUSED_SECONDS = 15
"""The daemon works out every status more often than this, so what a status rests on stays."""


class RecentContexts:
    def __init__(self, read: Callable[[str], Context], unused_seconds: float = _UNUSED_SECONDS) -> None:
        self._read, self._unused_seconds = read, unused_seconds
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[float, Context]] = {}
        """Each with the time of its last use, the latest last."""

    def __call__(self, digest: str) -> Context:
        context = known[1] if (known := self._kept.get(digest)) else self._read(digest)
        with self._lock:
            self._kept.pop(digest, None)
            now = time.monotonic()
            self._kept[digest] = now, context
            while (oldest := next(iter(self._kept))) != digest:
                if len(self._kept) <= _MAX_CONTEXTS and now - self._kept[oldest][0] < self._unused_seconds:
                    break
                del self._kept[oldest]
            return context
