"""A project's runs, newest first, a page at a time."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import msgspec

from proofrund.core.history import ANY_HEAD, History
from proofrund.core.records import Receipt, Record
from proofrund.service.worktree import UNDECLARED, Project
from proofrund.system.files import contents, stamp_at

PAGE_SIZE = 25


class PastRun(NamedTuple):
    receipt: Receipt
    flaky: bool
    held_still: bool


class RunsPage(NamedTuple):
    """`older` and `newer` are the `before` of its neighbours. The newest page is that before None."""

    runs: list[PastRun]
    older: int | None = None
    newer: int | None = None
    is_newest: bool = True


class _Line(msgspec.Struct):
    record: Record


@lru_cache(maxsize=1)
def _bytes_of(path: bytes, stamp: bytes | None) -> bytes:
    """Most updates of a live page find the log as it was."""
    return contents(path) or b""


class Timeline:
    """The log at one moment, or nothing if it does not verify. Only the lines that are shown get parsed."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._ledger = project.worktree.ledger
        self._log, self.problem = self._verified_log()
        self._marker = b'"project":%b,"check":' % msgspec.json.encode(project.name)

    def page(self, before: int | None = None) -> RunsPage:
        """`before` is a byte offset, which stays good as the log grows."""
        end = self._log.rfind(b"\n", 0, before) + 1
        found = list(islice(self._backwards(self._marker, end), PAGE_SIZE + 1))
        later = list(islice(self._forwards(end), PAGE_SIZE + 1))
        with self._ledger.evidence() as (history, _):
            runs = [self._past_run(receipt, history) for _, receipt in found[:PAGE_SIZE]]
        return RunsPage(
            runs,
            older=found[PAGE_SIZE - 1][0] if len(found) > PAGE_SIZE else None,
            newer=later[PAGE_SIZE] if len(later) > PAGE_SIZE else None,
            is_newest=not later,
        )

    def receipt(self, check: str, started_at: datetime) -> Receipt | None:
        marker = b'"started_at":%b' % msgspec.json.encode(started_at)
        found = self._backwards(marker, self._log.rfind(b"\n") + 1)
        return next((receipt for _, receipt in found if receipt.check == check), None)

    def _verified_log(self) -> tuple[bytes, str | None]:
        while True:  # until the bytes that were read are the bytes that were verified
            path = self._ledger.file.path
            stamp = stamp_at(path)
            log = _bytes_of(path, stamp)
            with self._ledger.evidence() as (_, problem):
                if problem:
                    return b"", problem
            if stamp == stamp_at(path):
                return log, None

    def _backwards(self, marker: bytes, end: int) -> Iterator[tuple[int, Receipt]]:
        while (hit := self._log.rfind(marker, 0, end)) >= 0:
            end = self._log.rfind(b"\n", 0, hit) + 1
            if receipt := self._receipt_at(end):
                yield end, receipt

    def _forwards(self, start: int) -> Iterator[int]:
        end = self._log.rfind(b"\n") + 1
        while (hit := self._log.find(self._marker, start, end)) >= 0:
            if self._receipt_at(line := self._log.rfind(b"\n", 0, hit) + 1):
                yield line
            start = self._log.index(b"\n", hit)

    def _receipt_at(self, start: int) -> Receipt | None:
        line = self._log[start : self._log.index(b"\n", start)]
        entry = msgspec.json.decode(line, type=_Line).record.entry
        return entry if isinstance(entry, Receipt) and entry.project == self._project.name else None

    def _past_run(self, receipt: Receipt, history: History) -> PastRun:
        config = self._project.config
        binds_head = config.binds_head(config.checks.get(receipt.check, UNDECLARED))
        runs = history.runs(receipt.project, receipt.check, receipt.invocation)
        result = runs and runs.on(receipt.subject, receipt.fingerprint.head if binds_head else ANY_HEAD)
        return PastRun(receipt, bool(result and result.flaky), receipt.held_still(binds_head))
