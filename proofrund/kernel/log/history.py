"""Indexes the log's entries, so that finding a status costs the same however long the log is."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from hashlib import sha256
from typing import NamedTuple, TypeVar, cast

import msgspec

from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.format import EntryIndex, LogFormat
from proofrund.kernel.log.packed_table import PackedTable
from proofrund.kernel.log.records import Forgotten, Receipt, WentStale

ANY_HEAD = "*"
PLACE_SIZE = 13
_PASSED, _FAILED = 1, 2
_UNPLACED = b"\xff" * 5
_TAG_SIZE = 6
_PRESENT = bytes(PLACE_SIZE + _TAG_SIZE + 1)
_DURATION_SIZE = 4
MAX_CONTEXTS = 24
"""How many changes of context are looked back through, on one version of the code."""
MAX_SUBJECTS = 250
"""How many tested versions of the code are listed, for one check and HEAD commit."""

Index = TypeVar("Index", bound=EntryIndex)
Place = bytes
"""Locates a receipt: the offset of its line in the log, then the start of the line's hash."""


class ResultOnCode(NamedTuple):
    """The receipt that counts for one code and context. It is flaky if runs both passed and failed."""

    receipt: Receipt
    flaky: bool
    origin: str = ""
    """Where it was made, if it is borrowed from another log."""
    is_own_key: bool = True


class Summary(msgspec.Struct):
    """The state that another process needs to continue a history."""

    rows: dict[int, bytearray] = {}
    latest: list[Receipt] = []
    other_entries: msgspec.Raw = msgspec.Raw(msgspec.msgpack.encode([]))
    """The features' entries. They are few, so they are stored in full and replayed on loading."""


class Runs(NamedTuple):
    """The receipts of one check with one invocation."""

    latest: Receipt
    on: Callable[[str, str | None], Iterator[ResultOnCode]]
    """Yields the results for a subject digest and a HEAD commit, newest first: one for each context."""
    subjects: Callable[[str | None], Sequence[str] | None]
    """Returns each subject digest that has results for a HEAD commit, or None if there are too many."""
    origin: str = ""
    """Where `latest` was made, if it is borrowed from another log."""


class History:
    """An index of receipts by check and by version of the code, plus the features' own indexes.

    For most receipts it keeps only the place in the log, from which `fetch` reads the receipt again.
    """

    def __init__(
        self,
        log_format: LogFormat,
        fetch: Callable[[Place], Receipt] | None = None,
        start: Summary | None = None,
    ) -> None:
        start = start or Summary()
        self.indexes = {kind: kind() for kind in log_format.indexes}
        self.unplaced: list[Receipt] = []
        """Receipts with no place in the log, such as those in the spool. A summary cannot hold them."""
        self.is_ahead_of_log = False
        """True once it holds any entry with no place in the log."""
        self._fetch = fetch
        self._rows = PackedTable(len(_PRESENT), start.rows)
        """Each row is a place, a tag for the context, and one byte with a bit for each outcome seen."""
        self._subjects: dict[str, tuple[str, bytes, list[str]]] = {}
        """For each invocation, the list of subjects that was last asked for, with its name and first row."""
        self._latest: defaultdict[str, dict[str, Receipt]] = defaultdict(dict)
        for receipt in start.latest:
            self._latest[receipt.project][receipt.check] = receipt
        for entry in log_format.decode_entries(start.other_entries):
            for index in self.indexes.values():
                index.add(entry)

    def add(self, entry: BaseEntry, place: Place | None = None) -> None:
        if entry.spool_id:
            if self.has_spooled(entry.spool_id):
                return
            self._rows.put(f"spooled {entry.spool_id}", _PRESENT)
        self.is_ahead_of_log |= place is None
        match entry:
            case Receipt():
                self._add_receipt(entry, place)
            case WentStale():
                self._rows.put(f"stale {entry.receipt}", _PRESENT)
            case Forgotten():
                self._latest[entry.project].pop(entry.check, None)
            case _:
                for index in self.indexes.values():
                    index.add(entry)

    def index(self, kind: type[Index]) -> Index:
        """Returns what one feature remembers of the log."""
        return cast(Index, self.indexes[kind])

    def summary(self) -> Summary:
        others = [entry for index in self.indexes.values() for entry in index.entries()]
        return Summary(self._rows.buckets, self.all_latest(), msgspec.Raw(msgspec.msgpack.encode(others)))

    def runs(self, project: str, check: str, invocation: str) -> Runs | None:
        """Returns the receipts of a check with this exact invocation, or None if there are none."""
        name = _name_of_runs(project, check, invocation)

        def on(subject: str, head: str | None) -> Iterator[ResultOnCode]:
            row = self._rows.get(code := f"{name} {subject} {head}")
            for _ in range(MAX_CONTEXTS):
                if not row:
                    return
                yield ResultOnCode(self._receipt_in(row), flaky=row[-1] == _PASSED | _FAILED)
                row = self._rows.get(_name_of_row_before(code, row))

        row = self._rows.get(name)
        return Runs(self._receipt_in(row), on, partial(self._subjects_of, name)) if row else None

    def durations(self, project: str, check: str, invocation: str) -> list[int]:
        """Returns the milliseconds that the last few passing runs took, on any code."""
        row = self._rows.get(f"durations {_name_of_runs(project, check, invocation)}") or b""
        found = (int.from_bytes(row[at : at + _DURATION_SIZE]) for at in range(0, len(row), _DURATION_SIZE))
        return list(filter(None, found))

    def last_tested_in_part(self, project: str, check: str, invocation: str) -> bool:
        """True if a partial run has exited 0 since a whole run of the check last showed its tests."""
        row = self._rows.get(f"partial {_name_of_runs(project, check, invocation)}")
        return bool(row and row[-1])

    def latest(self, project: str) -> dict[str, Receipt]:
        """Returns each check's last receipt, whichever command was run under its name."""
        return self._latest[project]

    def all_latest(self) -> list[Receipt]:
        return [receipt for checks in self._latest.values() for receipt in checks.values()]

    def went_stale(self, receipt_id: str) -> bool:
        return bool(self._rows.get(f"stale {receipt_id}"))

    def has_spooled(self, spool_id: str) -> bool:
        return bool(self._rows.get(f"spooled {spool_id}"))

    def _add_receipt(self, receipt: Receipt, place: Place | None) -> None:
        if receipt.spooled:
            if self.has_spooled(receipt.id):
                return
            self._rows.put(f"spooled {receipt.id}", _PRESENT)
        if receipt.tests and (receipt.exit_code == 0 or not receipt.partial):
            whole = receipt.part_of or receipt.invocation
            mark = f"partial {_name_of_runs(receipt.project, receipt.check, whole)}"
            if receipt.partial or self._rows.get(mark):
                self._rows.put(mark, _PRESENT[:-1] + receipt.partial.to_bytes())
        if receipt.partial:
            return
        if place is None:
            place = _UNPLACED + len(self.unplaced).to_bytes(PLACE_SIZE - len(_UNPLACED))
            self.unplaced.append(receipt)
        name = _name_of_runs(receipt.project, receipt.check, receipt.invocation)
        self._update_row(name, receipt, place, 0, by_context=False)
        if receipt.passed:
            self._add_duration(f"durations {name}", receipt.duration_ms)
        for head in (receipt.fingerprint.head, ANY_HEAD):
            code = f"{name} {receipt.subject} {head}"
            is_new = not self._rows.get(code)
            if receipt.held_still(binds_head=head != ANY_HEAD) and not receipt.could_not_tell:
                self._update_row(code, receipt, place, _PASSED if receipt.passed else _FAILED)
            elif receipt.doubt or not receipt.passed:
                # A disturbed pass proves nothing, but these cast doubt on an earlier pass.
                self._update_row(code, receipt, place, 0)
            else:
                continue
            if is_new:
                self._add_subject(f"subjects {name} {head}", place)
        latest = self._latest[receipt.project]
        if _displaces(receipt, latest.get(receipt.check, receipt)):
            latest[receipt.check] = receipt

    def _add_subject(self, name: str, place: Place) -> None:
        """Puts a receipt in front of a list of rows. A row's last byte is the length of the list from it."""
        row = self._rows.get(name)
        if (length := row[-1] if row else 0) <= MAX_SUBJECTS:
            self._rows.put(name, new := place + bytes(_TAG_SIZE) + (length + 1).to_bytes())
            if row:
                self._rows.put(_name_of_row_before(name, new), row)

    def _subjects_of(self, runs: str, head: str | None) -> Sequence[str] | None:
        if not (first := self._rows.get(name := f"subjects {runs} {head}")):
            return ()
        if first[-1] > MAX_SUBJECTS:
            return None
        known_name, known_row, known = self._subjects.get(runs, ("", b"", []))
        row: bytes | None = first
        found = []
        while row and (name, row) != (known_name, known_row):
            found.append(self._receipt_in(row).subject)
            row = self._rows.get(_name_of_row_before(name, row))
        self._subjects[runs] = name, first, (subjects := found + known if row else found)
        return subjects

    def _add_duration(self, name: str, duration_ms: int) -> None:
        """A row holds as many of the newest durations as fit."""
        newest = min(max(duration_ms, 1), 256**_DURATION_SIZE - 1).to_bytes(_DURATION_SIZE)
        self._rows.put(name, newest + (self._rows.get(name) or _PRESENT)[:-_DURATION_SIZE])

    def _update_row(
        self, name: str, receipt: Receipt, place: Place, outcome: int, by_context: bool = True
    ) -> None:
        """Rows of one name form a list: a receipt with another context goes in front of the last one."""
        tag = _tag_of(receipt.context if by_context else None)
        if not (row := self._rows.get(name)):
            return self._rows.put(name, place + tag + outcome.to_bytes())
        stays = receipt.spooled and not _displaces(receipt, self._receipt_in(row))
        if row[PLACE_SIZE:-1] == tag:
            new = (row[:PLACE_SIZE] if stays else place) + tag + (outcome | row[-1]).to_bytes()
            earlier = self._rows.get(_name_of_row_before(name, row)) if by_context else None
        elif stays and receipt.passed:
            return None
        else:
            new, earlier = place + tag + outcome.to_bytes(), row
        if earlier:
            self._rows.put(_name_of_row_before(name, new), earlier)
        return self._rows.put(name, new)

    def _receipt_in(self, row: bytes) -> Receipt:
        if self._fetch and not row.startswith(_UNPLACED):
            return self._fetch(row[:PLACE_SIZE])
        return self.unplaced[int.from_bytes(row[len(_UNPLACED) : PLACE_SIZE])]


@lru_cache(maxsize=16)
def _tag_of(context: str | None) -> bytes:
    return sha256((context or "").encode()).digest()[:_TAG_SIZE]


def _name_of_runs(project: str, check: str, invocation: str) -> str:
    return f"runs {len(project)} {len(check)} {project} {check} {invocation}"


def _name_of_row_before(name: str, row: bytes) -> str:
    return f"before {name} {row[:PLACE_SIZE].hex()}"


def _displaces(receipt: Receipt, earlier_in_log: Receipt) -> bool:
    """True if `receipt` replaces the earlier one as the latest. Normally the log's order decides.

    A spooled receipt can be submitted late. If it finished first, it wins only as a failure over a pass.
    """
    is_late = receipt.spooled and receipt.finished_at < earlier_in_log.finished_at
    return not is_late or (earlier_in_log.passed and not receipt.passed)
