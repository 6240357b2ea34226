"""Recovers the chains that the first release set aside only because another key ran.

The key's last such chain is copied into its own folder, where it is verified like any log. A log that began
because it met another key's is then signed again with the earlier chains' entries in front. So a fix's
records lie in one chain, and nothing else has to know of this.
"""

import io
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from proofrund.kernel.host import ownership
from proofrund.kernel.host.files import contents
from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.log import folders
from proofrund.kernel.log.chain import DISPLACED, Chain, read_note, record_in
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.file import LogFile, OpenLog
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.keys import SigningKey
from proofrund.kernel.log.reader import verify
from proofrund.kernel.log.records import KeyRotated, Opened, Receipt, Record

_STORED = (b"/output", b"/contexts", b"/archive", b"/trees.sqlite")


class SetAside(NamedTuple):
    opened_at: datetime
    path: bytes


class Joined(NamedTuple):
    entries: list[tuple[datetime, BaseEntry]]
    broken: str | None
    """Why the chains before these do not count, if there were any."""


class DisplacedChains:
    """The set-aside chains of one key and worktree."""

    def __init__(self, git_dir: bytes, key: SigningKey, log_format: LogFormat) -> None:
        self._git_dir, self._key, self._format = git_dir, key, log_format
        self._paths = folders.set_aside_logs(git_dir)
        self._chains = sorted(self._own_chains())

    def last_under_anothers(self) -> bytes | None:
        """Returns the path of the key's last chain, if another key's log lies in its place."""
        if not self._chains:
            return None
        path = self._chains[-1].path
        return path if self._is_anothers(os.path.dirname(path) + folders.LOG) else None

    def restore(self, path: bytes, file: LogFile) -> None:
        """Copies a chain, its note and its stored data. The log comes last, so a kill means a new attempt."""
        lines = contents(path) or b""
        note = (contents(folders.first_folder(self._git_dir).note_path) or b"").removesuffix(b"\n")
        if read_note(note, self._key) and not os.path.lexists(file.note_path):
            file.write_note(note)
            is_noted = os.path.lexists(file.note_path)  # not under a read-only home
            if not is_noted and not self._verified(OpenLog(io.BytesIO(lines), note, True), None):
                return
        for name in _STORED:
            _copy(os.path.dirname(path) + name, file.folder + name)
        file.start(lines, None)

    def any_before(self, chain: Chain) -> bool:
        """True if the chain began by displacing another key's, and this key had written here before."""
        links = chain.links
        if links.broken != DISPLACED or not links.opened_at:
            return False
        return bool(links.replaces or self._before(links.opened_at))

    def joined(self, log: OpenLog) -> Joined | None:
        """Returns the entries of the log and of the chains that led to it. None if the log is broken."""
        if not (records := self._verified(log, None)):
            return None
        chains, broken = [records], None
        while isinstance(opened := chains[0][0].entry, Opened) and (broken := opened.broken) == DISPLACED:
            before = self._before(chains[0][0].at)
            if not (before or opened.replaces):
                broken = None
                break
            if not (before and self._displaced_anothers(opened) and (earlier := self._read(before, opened))):
                broken = "an earlier log, which another key had set aside, is missing or does not verify"
                break
            chains.insert(0, earlier)
        return Joined(list(_in_one_chain(chains)), broken)

    def _own_chains(self) -> Iterator[SetAside]:
        for path in filter(ownership.is_ours, self._paths):
            first = record_in(self._format, folders.end_lines(path)[0])
            if first and first.at.tzinfo and first.key in folders.keys_of(self._key):
                yield SetAside(first.at, path)

    def _before(self, moment: datetime) -> bytes | None:
        return next((path for opened_at, path in reversed(self._chains) if opened_at < moment), None)

    def _is_anothers(self, path: bytes) -> bool:
        return folders.is_anothers(path, folders.keys_of(self._key))

    def _displaced_anothers(self, opened: Opened) -> bool:
        """A log of ours whose first key was edited is set aside in the same words."""
        name = b"/" + (opened.set_aside_as or "").encode()
        return all(self._is_anothers(path) for path in self._paths if path.endswith(name))

    def _read(self, path: bytes, successor: Opened) -> list[Record]:
        if not (file := open_regular(path)):
            return []
        with file:
            return self._verified(OpenLog(file, None, True), successor.replaces)

    def _verified(self, log: OpenLog, reached: str | None) -> list[Record]:
        """Returns no records if any is bad, or if the chain lacks the head that it is known to have had."""
        chain, records = Chain(self._format), []
        for _, checked in verify(log, self._key, chain):
            if checked.broken:
                return []
            records += checked.records
        return records if not reached or chain.descends_from(reached) else []


def _in_one_chain(chains: Sequence[Sequence[Record]]) -> Iterator[tuple[datetime, BaseEntry]]:
    earlier: list[BaseEntry] = []
    for records in chains:
        for record in records:
            if not isinstance(record.entry, Opened | KeyRotated):
                yield record.at, record.entry.placed_after(earlier)
        earlier += [record.entry for record in records if not isinstance(record.entry, Receipt)]


def _copy(source: bytes, target: bytes) -> None:
    """Copies what can be read. The rest is another user's, or was pruned."""
    with suppress(OSError):
        if os.path.isdir(source):
            shutil.copytree(os.fsdecode(source), os.fsdecode(target), symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy2(source, target)
