"""The log, indexed so that a status costs the same however long it is."""

from collections import defaultdict
from typing import NamedTuple

from proofrund.core.canary.records import CanaryResult
from proofrund.core.fix.index import Fixes
from proofrund.core.fix.records import FixEntry
from proofrund.core.records import Entry, Forgotten, Receipt, WentStale
from proofrund.core.tasks import TaskAdded, TaskBook, TaskClosed

ANY_HEAD = "*"
_PASSED, _FAILED = 1, 2


class Result(NamedTuple):
    """What the runs on one piece of code add up to."""

    receipt: Receipt
    flaky: bool


class Runs:
    """The receipts of one check with one invocation."""

    def __init__(self, first: Receipt) -> None:
        self.latest = first
        self._by_code: dict[tuple[str, str | None], Result] = {}
        self._outcomes: dict[tuple[str, str | None], int] = {}

    def on(self, subject: str, head: str | None) -> Result | None:
        return self._by_code.get((subject, head))

    def add(self, receipt: Receipt) -> None:
        self.latest = _later(self.latest, receipt)
        for head in (receipt.fingerprint.head, ANY_HEAD):
            code = receipt.subject, head
            if receipt.held_still(binds_head=head != ANY_HEAD):
                self._outcomes[code] = self._outcomes.get(code, 0) | (_PASSED if receipt.passed else _FAILED)
            elif receipt.passed:
                continue  # proves nothing; a disturbed failure still casts doubt on an earlier pass
            earlier = self._by_code.get(code)
            decider = _later(earlier.receipt, receipt) if earlier else receipt
            self._by_code[code] = Result(decider, flaky=self._outcomes.get(code) == _PASSED | _FAILED)


class History:
    def __init__(self) -> None:
        self.fixes = Fixes()
        self.tasks: defaultdict[str, TaskBook] = defaultdict(lambda: TaskBook([], {}))
        self.canaries: dict[tuple[str, str], CanaryResult] = {}
        """The latest, by project and check."""
        self.spooled_ids: set[str] = set()
        self._runs: dict[tuple[str, str, str], Runs] = {}
        self._latest: defaultdict[str, dict[str, Receipt]] = defaultdict(dict)
        self._went_stale: set[str] = set()

    def add(self, entry: Entry) -> None:
        match entry:
            case Receipt():
                self._add_receipt(entry)
            case WentStale():
                self._went_stale.add(entry.receipt)
            case Forgotten():
                self._latest[entry.project].pop(entry.check, None)
            case CanaryResult():
                self.canaries[entry.project, entry.check] = entry
            case TaskAdded() | TaskClosed():
                self.tasks[entry.project].add(entry)
            case _ if isinstance(entry, FixEntry):
                self.fixes.add(entry)

    def runs(self, project: str, check: str, invocation: str) -> Runs | None:
        return self._runs.get((project, check, invocation))

    def latest(self, project: str) -> dict[str, Receipt]:
        """Each check's last receipt, whatever was run under its name."""
        return self._latest[project]

    def went_stale(self, receipt_id: str) -> bool:
        return receipt_id in self._went_stale

    def _add_receipt(self, receipt: Receipt) -> None:
        if receipt.spooled:
            if receipt.id in self.spooled_ids:
                return
            self.spooled_ids.add(receipt.id)
        key = receipt.project, receipt.check, receipt.invocation
        if key not in self._runs:
            self._runs[key] = Runs(receipt)
        self._runs[key].add(receipt)
        latest = self._latest[receipt.project]
        latest[receipt.check] = _later(latest.get(receipt.check, receipt), receipt)


def _later(earlier_in_log: Receipt, receipt: Receipt) -> Receipt:
    """The log's order decides. But a spooled receipt can be held back, and may then only spoil a pass."""
    held_back = receipt.spooled and receipt.finished_at < earlier_in_log.finished_at
    spoils = earlier_in_log.passed and not receipt.passed
    return earlier_in_log if held_back and not spoils else receipt
