"""Keeps the start and the end of a run's output, in constant memory."""

from proofrund.kernel.redaction import Redactor

LIMIT = 1024 * 1024
_HALF = LIMIT // 2
# Extra bytes kept at each cut, to redact a secret that spans it. Linux limits a variable to this size.
_MARGIN = 128 * 1024
_WINDOW = _HALF + _MARGIN


class Capture:
    """Collects a run's output. It is not thread-safe, so the caller must serialise calls."""

    def __init__(self) -> None:
        self._head = bytearray()
        self._tail = bytearray()
        self._size = 0

    def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        room = _WINDOW - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[max(room, len(chunk) - _WINDOW) :]
        del self._tail[:-_WINDOW]

    def stored(self, redactor: Redactor) -> bytes:
        """Returns the redacted output. Above LIMIT, a line that counts the bytes replaces the middle."""
        kept = bytes(self._head + self._tail)
        if self._size <= LIMIT:
            return redactor.output(kept)
        head = redactor.excerpt(kept[:_WINDOW], 0, _HALF)
        tail = redactor.excerpt(kept[-_WINDOW:], _MARGIN, _WINDOW)
        return b"%b\n[proofrun: %d bytes left out]\n%b" % (head, self._size - LIMIT, tail)
