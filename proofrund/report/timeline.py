"""Reads a project's runs from the log, newest first, one page at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import BinaryIO, NamedTuple, TypeVar

import msgspec

from proofrund.checks.nesting import label
from proofrund.kernel.context.parts import Context, Kind, read_the_same
from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.log.chain import entry_in
from proofrund.kernel.log.history import ANY_HEAD, History, ResultOnCode
from proofrund.kernel.log.line_search import lines_before, lines_from
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.worktree import UNDECLARED, Project
from proofrund.report.run_counts import RECEIPT_MARKER, CheckRuns, RunCounts

PAGE_SIZE = 25

Found = TypeVar("Found")


class PastRun(NamedTuple):
    name: str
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
    check: str | None = None
    """The name of the only check that is listed."""


class Timeline:
    """Reads only the part of the log that a page shows. A log that does not verify has no runs."""

    def __init__(self, top: Project, nested: Sequence[Project] = ()) -> None:
        self._top = top
        self._projects = {project.name: project for project in (top, *nested)}
        self._log = top.worktree.log

    def problem(self) -> str | None:
        with self._log.evidence() as (_, problem):
            return problem

    def page(self, before: int | None = None, check: str | None = None) -> RunsPage:
        """Returns the runs before a byte offset in the log. An offset stays valid as the log grows."""
        marker = self._marker(check)

        def read(log: BinaryIO, history: History) -> RunsPage:
            found = list(islice(self._receipts(lines_before(log, before, marker), check), PAGE_SIZE + 1))
            # Start at the newest run shown, since `before` need not be the start of a line.
            onward = self._receipts(lines_from(log, found[0][0] if found else 0, marker), check)
            later = [offset for offset, _ in islice(onward, PAGE_SIZE + 2)][bool(found) :]
            return RunsPage(
                [self._past_run(receipt, history) for _, receipt in found[:PAGE_SIZE]],
                older=found[PAGE_SIZE - 1][0] if len(found) > PAGE_SIZE else None,
                newer=later[PAGE_SIZE] if len(later) > PAGE_SIZE else None,
                is_newest=not later,
                check=check,
            )

        return self._read_verified(read) or RunsPage([], check=check)

    def counts(self, counter: RunCounts) -> Mapping[str, CheckRuns]:
        """Returns the number of runs and the last pass, by the check's name on the page."""
        found = self._read_verified(lambda log, _: counter.of(log, self._log.format)) or {}
        return {self._name(*key): runs for key, runs in sorted(found.items()) if key[0] in self._projects}

    def _name(self, project: str, check: str) -> str:
        return label(self._top, self._projects[project], check)

    def _marker(self, check: str | None) -> bytes:
        """Returns text that every wanted line holds."""
        if len(self._projects) > 1:
            return RECEIPT_MARKER
        name = b"" if check is None else msgspec.json.encode(check)
        return b'"project":%b,"check":%b' % (msgspec.json.encode(self._top.name), name)

    def _read_verified(self, read: Callable[[BinaryIO, History], Found]) -> Found | None:
        """Calls `read` on the verified log and returns its result, or None if the log does not verify."""
        while True:  # retry if the log changed, so that the bytes read are the bytes verified
            file = self._log.file
            stamp = stamp_at(file.path)
            with self._log.evidence() as (history, problem), file.opened() as log:
                found = None if problem else read(log.file, history)
            if problem or stamp == stamp_at(file.path):
                return found

    def _receipts(
        self, lines: Iterable[tuple[int, bytes]], check: str | None
    ) -> Iterator[tuple[int, Receipt]]:
        for offset, line in lines:
            try:
                entry = entry_in(self._log.format, line)
            except (msgspec.DecodeError, ValueError):  # the log just changed, so the caller will retry
                return
            if (
                isinstance(entry, Receipt)
                and entry.project in self._projects
                and check in (None, self._name(entry.project, entry.check))
            ):
                yield offset, entry

    def _past_run(self, receipt: Receipt, history: History) -> PastRun:
        config = self._projects[receipt.project].config
        binds_head = config.binds_head(config.checks.get(receipt.check, UNDECLARED))
        runs = history.runs(receipt.project, receipt.check, receipt.invocation)
        results = (
            runs.on(receipt.subject, receipt.fingerprint.head if binds_head else ANY_HEAD) if runs else ()
        )
        is_flaky = any(
            (each.flaky or each.receipt.contradicts(receipt)) and self._ran_alike(receipt, each, binds_head)
            for each in results
        )
        return PastRun(
            self._name(receipt.project, receipt.check), receipt, is_flaky, receipt.held_still(binds_head)
        )

    def _ran_alike(self, receipt: Receipt, other: ResultOnCode, binds_head: bool) -> bool:
        """True if both runs had the same context, as far as both of them saw it."""
        if receipt.context == other.receipt.context:
            return other.flaky
        if not all(each.context and each.held_still(binds_head) for each in (receipt, other.receipt)):
            return False
        one, two = self._log.data.context(receipt), self._log.data.context(other.receipt)
        return read_the_same(one, two) and _agree(one, two)


def _agree(one: Context, other: Context) -> bool:
    """True if nothing that both runs rested on differs. One may have started more programs."""
    if any(part.kind is Kind.LOST for part in (*one.parts, *other.parts)):
        return False
    theirs = {(part.kind, part.place): part.items for part in other.parts}
    for part in one.parts:
        items = theirs.get((part.kind, part.place))
        if items is None or part.kind in (Kind.WRITTEN, Kind.OUTPUT):
            continue
        is_partial = part.kind in (Kind.PROGRAM, Kind.READ)
        names = items.keys() & part.items.keys() if is_partial else items.keys() | part.items.keys()
        if any(items.get(name) != part.items.get(name) for name in names):
            return False
    return True
