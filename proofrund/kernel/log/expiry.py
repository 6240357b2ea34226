"""Picks the oldest entries of a folder for removal, to keep it within limits on count, size and age."""

import math
import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

HOUR = 3600
DAY = 24 * HOUR


class Bounds(NamedTuple):
    entries: float = math.inf
    size: float = math.inf
    seconds: float = math.inf
    grace_seconds: float = 0
    """Entries younger than this are always kept."""


def beyond(folder: bytes, bounds: Bounds, spare: Callable[[bytes], bool] = lambda _: False) -> list[bytes]:
    """Returns the paths that exceed the bounds. Names that `spare` accepts are kept and not counted."""
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                if not spare(entry.name):
                    found.append((entry.stat(follow_symlinks=False), entry.path))
    excess, size, now = [], 0, time.time()
    for count, (info, path) in enumerate(sorted(found, key=lambda pair: -pair[0].st_mtime_ns), 1):
        size += size_of(path) if stat.S_ISDIR(info.st_mode) else info.st_size
        age = abs(now - info.st_mtime)
        if age >= bounds.grace_seconds and (
            count > bounds.entries or size > bounds.size or age > bounds.seconds
        ):
            excess.append(path)
    return excess


def size_of(path: bytes) -> int:
    """Returns the total size of the files at or under the path, without following symlinks."""
    try:
        info = os.lstat(path)
        if not stat.S_ISDIR(info.st_mode):
            return info.st_size
        return sum(size_of(path + b"/" + name) for name in os.listdir(path))
    except OSError:
        return 0
