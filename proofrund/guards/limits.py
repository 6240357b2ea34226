"""Bounds the work that one file or one tool call can cause. Past a bound, a guard cannot tell."""

import time

from proofrund.guards.records import CannotTellError
from proofrund.kernel.host.pattern_search import CPU_SECONDS

MAX_BYTES = 8 << 20


class TimeLimit:
    """Call it at each step of some work. It raises once the steps have used up their processor time."""

    def __init__(self) -> None:
        self._deadline = 0.0

    def __call__(self) -> None:
        now = time.thread_time()
        self._deadline = self._deadline or now + CPU_SECONDS
        if now > self._deadline:
            raise CannotTellError(f"it takes over {CPU_SECONDS} s to read")
