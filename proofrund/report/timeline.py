"""Reads a project's runs from the log, newest first, one page at a time."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import BinaryIO, NamedTuple, TypeVar

import msgspec

from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.log.chain import entry_in
from proofrund.kernel.log.history import ANY_HEAD, History
from proofrund.kernel.log.line_search import lines_before, lines_from
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.worktree import UNDECLARED, Project

PAGE_SIZE = 25

Found = TypeVar("Found")


class PastRun(NamedTuple):
    receipt: Receipt
    flaky: bool
    held_still: bool


class RunsPage(NamedTuple):
    """One page of runs.

    `older` and `newer` are the `before` values of the neighbouring pages. None selects the newest page.
    """

    runs: list[PastRun]
    older: int | None = None
    newer: int | None = None
    is_newest: bool = True


class Timeline:
    """Reads only the part of the log that a page shows. A log that does not verify has no runs."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._log = project.worktree.log
        self._marker = b'"project":%b,"check":' % msgspec.json.encode(project.name)

    def problem(self) -> str | None:
        with self._log.evidence() as (_, problem):
            return problem

    def page(self, before: int | None = None) -> RunsPage:
        """Returns the runs before a byte offset in the log. An offset stays valid as the log grows."""

        def read(log: BinaryIO, history: History) -> RunsPage:
            found = list(islice(self._receipts(lines_before(log, before, self._marker)), PAGE_SIZE + 1))
            # Start at the newest run shown, since `before` need not be the start of a line.
            onward = self._receipts(lines_from(log, found[0][0] if found else 0, self._marker))
            later = [offset for offset, _ in islice(onward, PAGE_SIZE + 2)][bool(found) :]
            return RunsPage(
                [self._past_run(receipt, history) for _, receipt in found[:PAGE_SIZE]],
                older=found[PAGE_SIZE - 1][0] if len(found) > PAGE_SIZE else None,
                newer=later[PAGE_SIZE] if len(later) > PAGE_SIZE else None,
                is_newest=not later,
            )

        return self._read_verified(read) or RunsPage([])

    def receipt(self, check: str, started_at: datetime) -> Receipt | None:
        def read(log: BinaryIO, history: History) -> Receipt | None:
            latest = history.latest(self._project.name).get(check)
            if latest and latest.started_at == started_at:
                return latest
            lines = lines_before(log, None, b'"started_at":%b' % msgspec.json.encode(started_at))
            return next((receipt for _, receipt in self._receipts(lines) if receipt.check == check), None)

        return self._read_verified(read)

    def _read_verified(self, read: Callable[[BinaryIO, History], Found]) -> Found | None:
        """Calls `read` on the verified log and returns its result, or None if the log does not verify."""
        while True:  # retry if the log changed, so that the bytes read are the bytes verified
            file = self._log.file
            stamp = stamp_at(file.path)
            with self._log.evidence() as (history, problem), file.opened() as log:
                found = None if problem else read(log.file, history)
            if problem or stamp == stamp_at(file.path):
                return found

    def _receipts(self, lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, Receipt]]:
        for offset, line in lines:
            try:
                entry = entry_in(self._log.format, line)
            except (msgspec.DecodeError, ValueError):  # the log just changed, so the caller will retry
                return
            if isinstance(entry, Receipt) and entry.project == self._project.name:
                yield offset, entry

    def _past_run(self, receipt: Receipt, history: History) -> PastRun:
        config = self._project.config
        binds_head = config.binds_head(config.checks.get(receipt.check, UNDECLARED))
        runs = history.runs(receipt.project, receipt.check, receipt.invocation)
        results = (
            runs.on(receipt.subject, receipt.fingerprint.head if binds_head else ANY_HEAD) if runs else ()
        )
        is_flaky = any(each.flaky and each.receipt.context == receipt.context for each in results)
        return PastRun(receipt, is_flaky, receipt.held_still(binds_head))
