"""Lets a worktree borrow receipts from the repository's other logs: its siblings', and trusted keys'."""

import heapq
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from weakref import WeakValueDictionary

from msgspec.structs import replace

from proofrund.kernel.errors import NoKeyError
from proofrund.kernel.host.files import stamp_at, tick_end_ns
from proofrund.kernel.log import folders
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.history import ANY_HEAD, ResultOnCode, Runs
from proofrund.kernel.log.keys import key_path, load_key
from proofrund.kernel.log.other_reader import OtherReader
from proofrund.kernel.log.trust import trusted_keys, trusted_path

_CLOCK_SLACK = timedelta(seconds=5)
_MAX_REMEMBERED = 1024


class _Loss(NamedTuple):
    """A log lost records that were written up to this time. `origin` is empty for the worktree's own."""

    at: datetime
    origin: str


class Borrowed:
    """Some logs of a repository, which hold still while this is in use."""

    def __init__(self, readers: Sequence[OtherReader], own_broken_at: datetime | None = None) -> None:
        self.readers = sorted(readers, key=lambda each: each.is_pulled)
        self.problems = [
            f"no receipt of {each.origin} counts, because {each.problem}" for each in readers if each.problem
        ]
        self._losses = [_Loss(at, each.origin) for each in readers if (at := each.broken_at())]
        self._losses += [_Loss(own_broken_at, "")] if own_broken_at else []
        self._runs: dict[tuple[str, str, str], list[tuple[OtherReader, Runs]]] = {}
        self._results: dict[tuple[object, ...], list[ResultOnCode]] = {}

    def with_own(self, own: Runs | None, project: str, check: str, invocation: str) -> Runs | None:
        """Adds the other logs' receipts of one invocation. Logs merge by time, and keep their order."""
        name = project, check, invocation
        if name not in self._runs:
            self._runs[name] = [(each, runs) for each in self.readers if (runs := each.history.runs(*name))]
        if not (others := self._runs[name]) and not (own and self._losses):
            return own

        def on(subject: str, head: str | None) -> Iterator[ResultOnCode]:
            if (key := (name, subject, head)) not in self._results:
                if len(self._results) >= _MAX_REMEMBERED:
                    self._results.clear()
                lent = (_lent(reader, runs, subject, head) for reader, runs in others)
                self._results[key] = list(heapq.merge(*lent, key=_recency, reverse=True))
            # A pass from a clock that runs ahead would hide every failure until that time comes.
            limit = datetime.now(UTC) + _CLOCK_SLACK
            lent_now = (
                r for r in self._results[key] if r.receipt.finished_at <= limit or not r.receipt.passed
            )
            merged = heapq.merge(own.on(subject, head) if own else (), lent_now, key=_recency, reverse=True)
            return _once_each(map(self._doubted, merged) if self._losses else merged)

        def subjects(head: str | None) -> list[str] | None:
            lists = [runs.subjects(head) for runs in (own, *(runs for _, runs in others)) if runs]
            return None if None in lists else [subject for each in lists for subject in each or ()]

        if own:
            return Runs(own.latest, on, subjects)
        return max(
            (Runs(runs.latest, on, subjects, reader.origin) for reader, runs in others), key=_worth_showing
        )

    def _doubted(self, result: ResultOnCode) -> ResultOnCode:
        """Damage to one log must not bring back a pass from another, which a lost failure had overruled."""
        receipt = result.receipt
        for at, origin in self._losses:
            if receipt.passed and origin != result.origin and receipt.finished_at < at:
                doubt = (
                    f"the log of {origin or 'this worktree'} was damaged, and may have held a later failure"
                )
                return result._replace(receipt=replace(receipt, doubt=doubt))
        return result


def _lent(reader: OtherReader, runs: Runs, subject: str, head: str | None) -> Iterator[ResultOnCode]:
    """A run that was disturbed says something only of the worktree where that happened."""
    for result in runs.on(subject, head):
        if result.receipt.held_still(binds_head=head != ANY_HEAD):
            yield result._replace(origin=reader.origin, is_own_key=reader.is_own_key)


def _once_each(results: Iterable[ResultOnCode]) -> Iterator[ResultOnCode]:
    """A pull brings back copies of the user's own receipts. The original comes first, and says more."""
    seen = set()
    for result in results:
        if result.receipt.id not in seen:
            seen.add(result.receipt.id)
            yield result


def _worth_showing(runs: Runs) -> tuple[bool, datetime]:
    return runs.latest.held_still(binds_head=True), runs.latest.finished_at


def _recency(result: ResultOnCode) -> tuple[datetime, bool]:
    return result.receipt.finished_at, not result.receipt.passed


NOTHING_BORROWED = Borrowed(())


class RepositoryLogs:
    """One for each repository in a process, so that fifty worktrees do not each read every log."""

    def __init__(self, common_dir: bytes, log_format: LogFormat) -> None:
        self._common, self._format = common_dir, log_format
        self._lock = threading.RLock()
        self._readers: dict[folders.LogFolder, OtherReader] = {}
        self._of_keys = [key_path(), trusted_path()]
        self._of_folders = [common_dir + name for name in (folders.OTHERS, b"/worktrees")]
        self._key_stamps: list[bytes | None] = []
        self._folder_stamps: list[object] = []
        self._borrowed: dict[tuple[bytes, bool, datetime | None], Borrowed] = {}

    @contextmanager
    def besides(
        self, own_folder: bytes, own_key_only: bool, broken_at: datetime | None
    ) -> Iterator[Borrowed]:
        first = self._common + folders.FIRST
        if own_folder == first and not any(os.access(path, os.F_OK) for path in self._of_folders):
            yield NOTHING_BORROWED
            return
        with self._lock:
            self._find_logs(has_first=os.access(first, os.F_OK))
            readers = [reader for folder, reader in self._readers.items() if folder.path != own_folder]
            if any([reader.catch_up() for reader in readers]):  # noqa: C419 - each one must catch up
                self._borrowed.clear()
            if (name := (own_folder, own_key_only, broken_at)) not in self._borrowed:
                counted = [each for each in readers if each.signer and (each.is_own_key or not own_key_only)]
                self._borrowed[name] = Borrowed(counted, broken_at)
            yield self._borrowed[name]

    def folders(self) -> list[bytes]:
        """Returns the folders as of the last question. What they store is checked by digest, not by trust."""
        return [folder.path for folder in list(self._readers)]

    def _find_logs(self, has_first: bool) -> None:
        started_ns = time.time_ns()
        key_stamps = [stamp_at(path) for path in self._of_keys]
        folder_stamps: list[object] = [has_first, *map(stamp_at, self._of_folders)]
        if (key_stamps, folder_stamps) == (self._key_stamps, self._folder_stamps):
            return
        known = self._readers if key_stamps == self._key_stamps else {}
        key = None
        with suppress(NoKeyError):  # the worktree's own log reports it
            key = load_key()
        found = {}
        if key:
            trusted = trusted_keys()
            for folder in folders.all_folders(self._common, key):
                found[folder] = known.get(folder) or OtherReader(folder, self._format, key, trusted)
        self._readers, self._key_stamps = found, key_stamps
        self._folder_stamps = (
            folder_stamps if all(_is_settled(p, started_ns) for p in self._of_folders) else []
        )
        self._borrowed.clear()


def _is_settled(path: bytes, moment_ns: int) -> bool:
    """True if any later change will show in the path's stamp."""
    with suppress(OSError):
        return tick_end_ns(os.stat(path)) < moment_ns
    return True


_shared: WeakValueDictionary[tuple[bytes, bytes, LogFormat], RepositoryLogs] = WeakValueDictionary()


def logs_of(git_dir: bytes, log_format: LogFormat) -> RepositoryLogs:
    common = folders.common_dir_of(git_dir)
    return _shared.setdefault((common, key_path(), log_format), RepositoryLogs(common, log_format))
