"""A worktree's signed log: what it says, whether it verifies, and adding to it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.core.chain import Chain, Checked, seal
from proofrund.core.errors import ProofRunError
from proofrund.core.history import History
from proofrund.core.records import FORMAT_VERSION, Entry, KeyRotated, Opened, Receipt, Spooled
from proofrund.core.rotation import since
from proofrund.core.text import printable
from proofrund.core.tree import Difference, Node, differences
from proofrund.service.log_reader import LogReader, verify
from proofrund.system.keys import SigningKey, held_key, load_key
from proofrund.system.log_file import LogFile
from proofrund.system.spool import Spool
from proofrund.system.store import NotStoredError, Store


class Evidence(NamedTuple):
    """With a problem, the history is empty."""

    history: History
    problem: str | None


class Ledger:
    """Safe to share between threads, and with other processes."""

    def __init__(self, root: bytes, git_dir: bytes) -> None:
        self.git_dir = git_dir
        self._spool = Spool(root)
        self._reader = LogReader(git_dir, self._spool)
        self._store = Store(self.file.folder)
        self._lock = threading.Lock()

    @property
    def file(self) -> LogFile:
        return self._reader.file

    @contextmanager
    def evidence(self) -> Iterator[Evidence]:
        """It holds still inside the block, which must neither ask for it again nor write to the log."""
        with self._caught_up() as log:
            yield Evidence(History() if log.problem else log.history, log.problem)

    def read_all(self) -> Checked:
        """Every record, read afresh."""
        return verify(self.file.read(), load_key(), Chain())

    def record(self, receipt: Receipt) -> str | None:
        """Durable once this returns. Gives the reason if a broken log had to be set aside."""
        if self.file.is_writable():
            return self.append(receipt)
        with held_key() as key, self._caught_up(to_write=True) as log:
            spooled = Spooled(FORMAT_VERSION, log.file.repository, log.head, replace(receipt, spooled=True))
            self._spool.put(receipt.id, seal(spooled, key))
        return None

    def append(self, *entries: Entry, may_start_over: bool = True) -> str | None:
        """Folds the spool in first. Gives the reason if a broken log had to be set aside."""
        if not self.file.is_writable():
            raise ProofRunError(f"cannot write to {printable(self.file.folder)}")
        # In this order, so that waiting for another process holds up no question.
        with self.file.locked(), held_key() as key, self._caught_up(to_write=True) as log:
            broken, spooled, new = log.problem, log.spooled, [*log.waiting, *entries]
            if broken and not may_start_over:
                return None
            if new and (broken or not log.chain.length):
                self._start_chain(new, key)
            elif not broken and (steps := since(key.rotations, log.chain.signer)):
                self._extend_chain([KeyRotated(steps=tuple(steps)), *new], key)
            elif new:
                self._extend_chain(new, key)
            self._clear_spool(spooled)
            log.mark_current()
        return broken

    def fold_spool(self) -> None:
        with self._caught_up() as log:
            wanted = log.spooled and not log.problem
        if wanted and self.file.is_writable():
            self.append(may_start_over=False)

    def follow_rotation(self) -> bool:
        """Records a change of key now instead of at the next write. Whether there was one to record."""
        with self._caught_up() as log:
            signer = None if log.problem else log.chain.signer
        wanted = bool(signer and (key := load_key()) and key.public != signer and self.file.is_writable())
        if wanted:
            self.append(may_start_over=False)
        return wanted

    def keep_output(self, output: bytes) -> None:
        with suppress(OSError):  # a record without its output beats none
            self._writable_store().put_output(output)

    def keep_tree(self, tree: Node) -> None:
        with suppress(ProofRunError, OSError):  # it only lets `why` name files
            self._writable_store().put_tree(tree)

    def stored(self, digest: str) -> bytes | None:
        """An output or an artifact; None if it is no longer stored, or was changed."""
        for store in (self._store, self._spool.store):
            with suppress(NotStoredError):
                return store.output(digest)
        return None

    def output(self, receipt: Receipt) -> bytes:
        if (output := self.stored(receipt.output)) is None:
            raise ProofRunError(
                f"the output of {printable(receipt.check)} is no longer stored, or was changed"
            )
        return output

    def differences(self, receipt: Receipt, subject: Node) -> list[Difference] | None:
        """From the code that `receipt` is for; None if its listing was not kept."""
        for store in (self._store, self._spool.store):
            with suppress(NotStoredError), store.tree(receipt.subject) as then:
                return list(differences(then, subject))
        return None

    @contextmanager
    def _caught_up(self, to_write: bool = False) -> Iterator[LogReader]:
        with self._lock:
            if to_write:
                self._reader.find_file()
            self._reader.catch_up()
            yield self._reader

    def _writable_store(self) -> Store:
        if self.file.is_writable():
            return self._store
        self._spool.prepare()
        return self._spool.store

    def _start_chain(self, entries: list[Entry], key: SigningKey) -> None:
        log, nonce, now = self._reader, os.urandom(16).hex(), datetime.now(UTC)
        aside = f"broken-{now:%Y%m%dT%H%M%S}-{nonce[:6]}.jsonl" if self.file.read().log else None
        opened = Opened(nonce=nonce, replaces=log.head, broken=log.problem, set_aside_as=aside)
        log.start_over()
        lines = log.chain.next_lines([opened, *entries], key, now)
        self.file.start(b"\n".join([*lines, b""]), aside)
        self._note(lines, key)

    def _extend_chain(self, entries: list[Entry], key: SigningKey) -> None:
        lines = self._reader.chain.next_lines(entries, key, datetime.now(UTC))
        self.file.append(b"\n".join([*lines, b""]), at=self._reader.size)
        self._note(lines, key)

    def _note(self, written: list[bytes], key: SigningKey) -> None:
        self._reader.take(written, key)
        self.file.write_note(self._reader.chain.note(key))

    def _clear_spool(self, folded: dict[bytes, Receipt]) -> None:
        for path, receipt in folded.items():
            for digest in (receipt.output, *(artifact.digest for artifact in receipt.artifacts)):
                with suppress(OSError, NotStoredError):
                    self._store.put_output(self._spool.store.output(digest))
            with suppress(OSError, NotStoredError), self._spool.store.tree(receipt.subject) as tree:
                self._store.put_tree(tree)
            self._spool.remove(path)
