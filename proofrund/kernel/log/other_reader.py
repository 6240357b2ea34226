"""Reads a log that this process does not write: another worktree's, or a trusted key's."""

import os
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.host.files import contents, stamp_at, write_atomically
from proofrund.kernel.log.chain import Chain, claimed_signer, read_note
from proofrund.kernel.log.file import LogFile, OpenLog
from proofrund.kernel.log.folders import MAIN, PULLED, LogFolder, end_lines, keys_of
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.keys import PublicKey, SigningKey
from proofrund.kernel.log.reader import LogReader, verify
from proofrund.kernel.log.records import FORMAT_VERSION, HeadNote
from proofrund.kernel.text import printable

_CLOCK_TICK_SECONDS = 0.01


class _Reached(msgspec.Struct):
    """How far another key's log has been seen to get. Its own head note is out of our reach."""

    records: int
    head: str
    opened_at: datetime | None


class OtherReader(LogReader):
    def __init__(
        self, folder: LogFolder, log_format: LogFormat, key: SigningKey, trusted: list[PublicKey]
    ) -> None:
        super().__init__(LogFile(folder, folder.path), log_format)
        self._folder, self._key = folder, key
        self._signers = {each.public: each for each in trusted} | dict.fromkeys(keys_of(key), key)
        self._is_rotated = False
        self.signer: PublicKey | None = None
        """None while the log is empty, or signed by a key that is not trusted."""

    @property
    def is_own_key(self) -> bool:
        return self.signer is self._key

    @property
    def is_pulled(self) -> bool:
        return self._folder.worktree == PULLED

    @property
    def origin(self) -> str:
        """Says where its receipts were made."""
        if self.is_pulled and self.signer:
            return f"a pull, by key {self.signer.short}"
        worktree = self._folder.worktree
        where = (
            "the main worktree" if worktree == MAIN else f"worktree {printable(worktree.rpartition(b'.')[0])}"
        )
        return where if self.is_own_key or not self.signer else f"{where}, by key {self.signer.short}"

    def broken_at(self) -> datetime | None:
        """Returns the latest time at which a record that this log has lost could have been written."""
        if not self.problem or self._is_rotated:
            return self.chain.follows_break_at
        for path in (self.file.path, self.file.folder):
            with suppress(OSError):
                return datetime.fromtimestamp(os.stat(path).st_ctime + _CLOCK_TICK_SECONDS, UTC)
        return None

    def catch_up(self) -> bool:
        """Returns whether anything may have changed. If nothing did, it costs one stat."""
        stamp = stamp_at(self.file.path)
        if self._stamps == [stamp]:
            return False
        self._is_rotated = False
        try:
            self.signer = self._find_signer()
            with self.file.opened() as log:
                is_settled = bool(not stamp or log.stamp())
                self._read(log)
        except (ProofRunError, OSError) as error:
            self.start_over()
            self.problem = failure(error) if self.signer else None
            is_settled = isinstance(error, PermissionError)  # a new mode or owner changes the stamp
        self._stamps = [stamp] if is_settled else []
        return True

    def verify_afresh(self) -> str | None:
        """Reads it all without the index, and returns what is wrong."""
        with self.file.opened() as log:
            breaks = (
                checked.broken
                for _, checked in verify(self._with_our_note(log), self.signer, Chain(self._format))
            )
            broken = next(filter(None, breaks), None)
        return f"the log does not verify: {broken}" if broken else None

    def _with_our_note(self, log: OpenLog) -> OpenLog:
        """The head note at this log's name is ours, so it says nothing of another key's."""
        return log if self.is_own_key else log._replace(note=None)

    def _find_signer(self) -> PublicKey | None:
        """A damaged line must not hide a log, so both ends and the folder's name are asked."""
        first, last = map(claimed_signer, end_lines(self.file.path))
        named = self._folder.path.rpartition(b"/")[2].split(b"@")[1:2]
        by_name = [key for key in self._signers if named and named[0] and key.encode().startswith(named[0])]
        claims = (last, first) if last or first or named else self._seen_here()
        found = [self._signers[key] for key in claims if key in self._signers]
        if by_name and self._signers[by_name[0]] not in found:
            return self._signers[by_name[0]]  # so that another key's log, put in its place, does not verify
        return next(iter(found), None)

    def _untrusted_successor(self, log: OpenLog) -> str | None:
        """Returns the key that the signer rotated to, if the log is sound under it."""
        first, last = map(claimed_signer, end_lines(self.file.path))
        if not last or last in self._signers or first not in self._signers:
            return None
        checks = verify(log._replace(note=None), PublicKey(last), Chain(self._format))
        return None if any(checked.broken for _, checked in checks) else last

    def _seen_here(self) -> list[str]:
        """Returns the keys whose log, by our own notes, once lay in this folder."""
        note = (contents(self.file.note_path) or b"").removesuffix(b"\n")
        own = [self._key.public] if read_note(note, self._key) else []
        return own + [key for key in self._signers if os.path.exists(self._reached_path(key))]

    def _reached_path(self, public: str) -> bytes:
        return self.file.note_path + b"." + public[:16].encode()

    def _read(self, log: OpenLog) -> None:
        if not self.signer:
            return self.start_over()
        self._read_log(self._with_our_note(log), self._key, self.signer)
        if self.problem and not self.is_own_key and (successor := self._untrusted_successor(log)):
            self.problem = f"its key was rotated to ed25519:{successor}, which you have not trusted"
            self._is_rotated = True
        has_note = self.is_own_key and not self.is_pulled
        return None if has_note or self.problem else self._refuse_rollback(self.signer)

    def _refuse_rollback(self, signer: PublicKey) -> None:
        """A log that was opened later may take an earlier one's place, since only its key can open one."""
        path, chain, before = self._reached_path(signer.public), self.chain, None
        with suppress(msgspec.DecodeError):
            before = msgspec.json.decode(contents(path) or b"", type=_Reached)
        now = _Reached(chain.length, chain.head or "", chain.links.opened_at)
        is_newer = before and before.opened_at and now.opened_at and now.opened_at > before.opened_at
        if (
            before
            and not is_newer
            and (broken := chain.against(HeadNote(FORMAT_VERSION, before.records, before.head)))
        ):
            self.start_over()
            self.problem = f"the log does not verify: {broken}"
        elif now.records and now != before:
            with suppress(OSError):  # a read-only home
                write_atomically(path, msgspec.json.encode(now))
