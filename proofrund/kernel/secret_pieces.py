"""Finds pieces of known secrets, which test runners leave when they shorten, wrap or compare a value.

It also tells generated text from words, because a secret may share words with ordinary output.
"""

import re
from collections.abc import Collection, Iterator
from itertools import compress, count

_PIECE = 8
"""A piece this long does not appear by chance."""
_STEP = 4
"""Every piece holds one aligned block of this size, so only those blocks are looked up."""
_END_SIZES = range(_PIECE - 1, 3, -1)
_CUT = re.compile(rb"\.\.\.+|\xe2\x80\xa6|\[\d{1,9} chars\]")
_BEFORE_A_PIECE = (b"...", "…".encode(), b" chars]")
_WORD = re.compile(rb"(?:[a-z]{0,15}+(?:[A-Z][a-z]{2,15}+)*+|[A-Z]{1,15}+)\d{0,5}")
_CHUNK = re.compile(rb"[A-Za-z0-9]+")


class Pieces:
    """Finds the pieces of some secrets, in time that is linear in the text."""

    def __init__(self, secrets: Collection[bytes]) -> None:
        self._pieces = {each[at : at + _PIECE] for each in secrets for at in range(len(each) - _PIECE + 1)}
        self._blocks = {block for each in secrets for at in range(_STEP) for block in _blocks(each[at:])}
        self._starts = {each[:size] for each in secrets for size in _END_SIZES}
        self._ends = {each[-size:] for each in secrets for size in _END_SIZES}

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Yields each long piece. Plain words, and a secret's short ends, count only beside a cut."""
        if not self._blocks:
            return
        for start, end in self._long_pieces(data):
            is_cut = data.endswith(_BEFORE_A_PIECE, 0, start) or _CUT.match(data, end)
            if is_cut or not _is_plain(data[start:end]):
                yield start, end
        for cut in _CUT.finditer(data):
            left, right = cut.span()
            for size in _END_SIZES:
                start, end = max(left - size, 0), right + size
                if data[start:left] in self._starts and not data[max(start - 1, 0) : start].isalnum():
                    yield start, left
                if data[right:end] in self._ends and not data[end : end + 1].isalnum():
                    yield right, min(end, len(data))

    def _long_pieces(self, data: bytes) -> Iterator[tuple[int, int]]:
        start = end = 0
        for block in compress(count(0, _STEP), map(self._blocks.__contains__, _blocks(data))):
            for at in range(max(block - _STEP + 1, 0), block + 1):
                if data[at : at + _PIECE] in self._pieces:
                    if at >= end:
                        if end:
                            yield start, end
                        start = at
                    end = at + _PIECE
        if end:
            yield start, end


def generated_parts(value: str) -> list[bytes]:
    """Returns the value if it looks generated, as keys do. Of a URL or a list, returns only such parts."""
    parts = re.split(
        rb"[\s,]+" if "://" not in value else rb"[^\w-]+", value.encode(errors="surrogateescape")
    )
    return [part for part in parts if any(map(_looks_generated, _CHUNK.findall(part)))]


def _looks_generated(chunk: bytes) -> bool:
    """True if the letters and digits change kind more often than they do in names."""
    if len(chunk) < _PIECE or 5 * len(b"".join(re.findall(rb"[A-Z][a-z]{3,}", chunk))) > 3 * len(chunk):
        return False
    runs = len(re.findall(rb"[A-Z]?[a-z]+|[A-Z]+|\d+", chunk))
    return len(chunk) >= 3 * _PIECE or runs >= 4


def _is_plain(piece: bytes) -> bool:
    """True for words and short numbers, and for filler such as a row of zeros."""
    return len(set(piece)) <= 2 or all(map(_WORD.fullmatch, _CHUNK.findall(piece)))


def _blocks(data: bytes) -> memoryview:
    return memoryview(data)[: len(data) - len(data) % _STEP].cast("I")
