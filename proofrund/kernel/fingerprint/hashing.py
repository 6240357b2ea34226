"""Hashes many files in parallel."""

import os
from collections.abc import Callable, Sequence

from proofrund.kernel.host.files import Reading, read

Progress = Callable[[int, int], None]
"""Called with the number of files hashed so far and the total."""

_BATCH = 256
_THREADS = min(max((os.cpu_count() or 1) - 1, 1), 4)  # One CPU stays free to answer requests.


def no_progress(done: int, total: int) -> None:
    pass


def read_all(wanted: Sequence[tuple[bytes, os.stat_result]], progress: Progress) -> list[Reading | None]:
    def read_batch(start: int) -> list[Reading | None]:
        return [read(path, info) for path, info in wanted[start : start + _BATCH]]

    if len(wanted) <= _BATCH:
        return read_batch(0)
    from concurrent.futures import ThreadPoolExecutor  # Imports logging, which a warm start does not need.

    readings: list[Reading | None] = []
    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in pool.map(read_batch, range(0, len(wanted), _BATCH)):
            readings += batch
            progress(len(readings), len(wanted))
    return readings
