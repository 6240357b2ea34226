"""Finding lines in a long file, at a cost that grows only with the distance to them."""

import os
from collections.abc import Iterator
from typing import BinaryIO

_BLOCK = 1 << 16


def lines_before(file: BinaryIO, end: int | None, marker: bytes) -> Iterator[tuple[int, bytes]]:
    """The whole lines before an offset that hold `marker`, last first, each with its own offset."""
    size = file.seek(0, os.SEEK_END)
    end, span = size if end is None else min(end, size), _BLOCK
    while end:
        start = file.seek(max(0, end - span))
        block = file.read(end - start)
        first = block.find(b"\n") + 1 if start else 0  # what is before it began in an earlier block
        if start and first in (0, len(block)):
            span *= 2
            continue
        last = block.rfind(b"\n") + 1
        while (hit := block.rfind(marker, first, last)) >= 0:
            last = block.rfind(b"\n", 0, hit) + 1
            yield start + last, block[last : block.index(b"\n", hit)]
        end = start + first


def lines_from(file: BinaryIO, start: int, marker: bytes) -> Iterator[tuple[int, bytes]]:
    """The same, forwards from the start of a line."""
    file.seek(start)
    for line in file:
        if marker in line and line.endswith(b"\n"):
            yield start, line[:-1]
        start += len(line)
