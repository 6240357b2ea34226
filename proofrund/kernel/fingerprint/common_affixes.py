"""Finding where two long listings differ, at the speed of comparing memory."""

from bisect import bisect_left


def shared_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """How many bytes both begin with, and how many of the rest both end with."""
    size, view = min(len(old), len(new)), memoryview(new)
    start = bisect_left(range(1, size + 1), True, key=lambda n: not old.startswith(view[:n]))
    return start, bisect_left(range(1, size - start + 1), True, key=lambda n: not old.endswith(view[-n:]))
