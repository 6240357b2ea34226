"""Bounds the work that one file or one tool call can cause. Past a bound, a guard cannot tell."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from proofrund.guards.records import CannotTellError
from proofrund.kernel.host.pattern_search import CPU_SECONDS

MAX_BYTES = 8 << 20

T = TypeVar("T")


def within_time(steps: Iterable[T]) -> Iterator[T]:
    """Yields the steps until the loop over them has used up its processor time."""
    deadline = time.thread_time() + CPU_SECONDS
    for step in steps:
        if time.thread_time() > deadline:
            raise CannotTellError(f"it takes over {CPU_SECONDS} s to read")
        yield step
