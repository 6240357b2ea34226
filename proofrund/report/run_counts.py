"""Counts each check's runs in a log, and finds its last pass."""

import threading
from datetime import datetime
from typing import BinaryIO, NamedTuple

import msgspec

from proofrund.kernel.log.chain import entry_in
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.line_search import lines_from
from proofrund.kernel.log.records import Receipt

RECEIPT_MARKER = b'"invocation":'


class LastPass(NamedTuple):
    id: str
    started_at: datetime
    before: int
    """Selects the page that begins with it."""


class CheckRuns(NamedTuple):
    total: int = 0
    last_pass: LastPass | None = None


class RunCounts:
    """Reads each line only once, so a live page pays only for what the log has gained."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_check: dict[tuple[str, str], CheckRuns] = {}
        self._last_line, self._end = b"", 0

    def of(self, log: BinaryIO, log_format: LogFormat) -> dict[tuple[str, str], CheckRuns]:
        """Returns the counts of a verified log, by project and check."""
        with self._lock:
            log.seek(self._end - len(self._last_line))
            if log.read(len(self._last_line)) != self._last_line:  # another chain has replaced it
                self._by_check, self._last_line, self._end = {}, b"", 0
            for offset, line in lines_from(log, self._end, RECEIPT_MARKER):
                try:
                    entry = entry_in(log_format, line)
                except (msgspec.DecodeError, ValueError):  # the log just changed, so the caller will retry
                    break
                self._last_line, self._end = line + b"\n", offset + len(line) + 1
                if isinstance(entry, Receipt):
                    total, last_pass = self._by_check.get((entry.project, entry.check), CheckRuns())
                    if entry.passed and not entry.partial:
                        last_pass = LastPass(entry.id, entry.started_at, self._end)
                    self._by_check[entry.project, entry.check] = CheckRuns(total + 1, last_pass)
            return dict(self._by_check)
