"""Tunes the C allocator for a process that runs for a long time."""

import ctypes

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_BYTES = 1_100_000  # just over a chunk of a file being hashed


def limit_heap_retention() -> None:
    """Makes glibc return freed memory to the system.

    By default it keeps a heap for each thread, as large as the largest object that the heap ever held.
    """
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        set_option(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)
