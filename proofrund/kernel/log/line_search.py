"""Searches a long file for lines from a given offset, reading only as far as the matches."""

import os
from collections.abc import Iterator
from typing import BinaryIO

_BLOCK = 1 << 16


def lines_before(file: BinaryIO, end: int | None, marker: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and text of each complete line before `end` that contains `marker`, last first."""
    size = file.seek(0, os.SEEK_END)
    end, span = size if end is None else min(end, size), _BLOCK
    while end:
        start = file.seek(max(0, end - span))
        block = file.read(end - start)
        first = block.find(b"\n") + 1 if start else 0  # Skip a line that began in an earlier block.
        if start and first in (0, len(block)):
            span *= 2
            continue
        last = block.rfind(b"\n") + 1
        while (hit := block.rfind(marker, first, last)) >= 0:
            last = block.rfind(b"\n", 0, hit) + 1
            yield start + last, block[last : block.index(b"\n", hit)]
        end = start + first


def lines_from(file: BinaryIO, start: int, marker: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and text of each complete line that contains `marker`, from the line at `start`."""
    file.seek(start)
    for line in file:
        if marker in line and line.endswith(b"\n"):
            yield start, line[:-1]
        start += len(line)
