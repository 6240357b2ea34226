"""Finds the common prefix and suffix of two long byte strings, at the speed of comparing memory."""

from bisect import bisect_left


def shared_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """Returns the lengths of the common prefix and of the common suffix. The two never overlap."""
    size, view = min(len(old), len(new)), memoryview(new)
    start = bisect_left(range(1, size + 1), True, key=lambda n: not old.startswith(view[:n]))
    return start, bisect_left(range(1, size - start + 1), True, key=lambda n: not old.endswith(view[-n:]))
