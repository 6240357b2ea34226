"""Filters a command's output down to the few lines that a test runner may have written."""

import re
from collections.abc import Sequence

from proofrund.kernel.runner.results.outcomes import TERMINAL_CODES
from proofrund.kernel.runner.results.transcript import TextReader

MAX_LINE_BYTES = 16_384
_IN_LINES_WITHOUT_SPACE = (b"OK", b"PASS", b"FAIL", b"Test", b'{"Time"')
_GO_RESULT = rb"(?m)--- (?=(?:PASS|FAIL|SKIP): \S+ \([\d.]+s\)\r?$)"
"""Go prints a result right after the test's own output, even in the middle of a line."""


class LineFilter:
    """Splits output into lines, and passes those that match any reader's `LINES` to all the readers."""

    def __init__(self, readers: Sequence[TextReader]) -> None:
        self._readers = readers
        self._unended: dict[int, bytes] = {}
        # A leading literal lets the regex engine skip from one line end to the next.
        self._wanted = f"\n((?:{'|'.join(reader.LINES for reader in readers)}).*)".encode()

    def feed(self, chunk: bytes, stream: int) -> None:
        text = self._unended.get(stream, b"\n") + chunk
        end = text.rfind(b"\n")
        self._unended[stream] = text[end : end + MAX_LINE_BYTES]
        if end:
            self._dispatch_lines(text[:end])

    def close(self) -> None:
        for stream in list(self._unended):
            self.feed(b"\n", stream)
        for reader in self._readers:
            reader.close()

    def _dispatch_lines(self, text: bytes) -> None:
        if b"\x1b" in text:
            text = re.sub(TERMINAL_CODES, b"", text)
        if b" " not in text and not any(mark in text for mark in _IN_LINES_WITHOUT_SPACE):
            return
        if b"--- " in text:
            text = re.sub(_GO_RESULT, b"\n--- ", text)
        for wanted in re.findall(self._wanted, text.replace(b"\r", b"\n")):
            line = wanted[:MAX_LINE_BYTES].decode(errors="replace")
            for reader in self._readers:
                reader.read(line)
