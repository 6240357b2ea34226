"""A worktree's signed log: what it says, whether it verifies, and adding to it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.core import chain
from proofrund.core.chain import Break, Checked, Tip
from proofrund.core.errors import NoKeyError, ProofRunError
from proofrund.core.history import History
from proofrund.core.records import FORMAT_VERSION, Entry, HeadNote, Opened, Receipt, Spooled
from proofrund.core.text import printable
from proofrund.core.tree import Difference, Node, differences
from proofrund.system.files import stamp_at
from proofrund.system.keys import SigningKey, key_path, load_key, load_or_make_key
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
        self.file = LogFile(git_dir)
        self._spool = Spool(root)
        self._stores = Store(self.file.folder), Store(self._spool.folder)
        self._lock = threading.RLock()
        self._key_path = key_path()
        self._stamps: list[bytes | None] = []
        self._key: SigningKey | None = None
        self._forget()

    def _forget(self) -> None:
        self._history = History()
        self._problem: str | None = None
        self._waiting: dict[bytes, Receipt] = {}
        self._in_chain: set[str] = set()
        self._tip = Tip()
        self._size = 0
        self._digest = sha256()

    @contextmanager
    def evidence(self) -> Iterator[Evidence]:
        with self._lock:
            self._catch_up()
            yield Evidence(History(), self._problem) if self._problem else Evidence(self._history, None)

    def read_all(self) -> Checked:
        """Every record, read afresh."""
        note, log = self.file.read()
        return self._verify(note, log, load_key(), Tip())

    def record(self, receipt: Receipt, output: bytes) -> str | None:
        """Durable once this returns. Gives the reason if a broken log had to be set aside."""
        with suppress(OSError):  # a receipt without its output beats none
            self._writable_store().put_output(output)
        if self.file.is_writable():
            return self.append(receipt)
        spooled = Spooled(FORMAT_VERSION, self.file.repository, replace(receipt, spooled=True))
        self._spool.put(receipt.id, chain.seal(spooled, load_or_make_key()))
        return None

    def append(self, *entries: Entry, may_start_over: bool = True) -> str | None:
        if not self.file.is_writable():
            raise ProofRunError(f"cannot write to {printable(self.file.folder)}")
        key = load_or_make_key()
        with self._lock:
            was_started = self.file.was_started()
            with self.file.locked():
                self._catch_up()
                broken = self._problem if was_started or os.path.exists(self.file.path) else None
                if self._problem and not may_start_over:
                    return None
                folded = [receipt for receipt in self._waiting.values() if receipt.id not in self._in_chain]
                if self._problem or not self._tip.records:
                    self._start_chain([*folded, *entries], key, broken)
                elif folded or entries:
                    self._extend_chain([*folded, *entries], key)
                self._clear_spool()
                self._stamps, self._waiting = self._read_stamps(), {}
                return broken

    def fold_spool(self) -> None:
        with self._lock:
            self._catch_up()
            if self._waiting and self.file.is_writable():
                self.append(may_start_over=False)

    def keep_tree(self, tree: Node) -> None:
        with suppress(OSError):
            self._writable_store().put_tree(tree)

    def output(self, receipt: Receipt) -> bytes:
        for store in self._stores:
            with suppress(NotStoredError):
                return store.output(receipt.output)
        raise ProofRunError(f"the output of {printable(receipt.check)} is no longer stored, or was changed")

    def differences(self, receipt: Receipt, subject: Node) -> list[Difference] | None:
        """From the code that `receipt` is for; None if its listing was not kept."""
        for store in self._stores:
            with suppress(NotStoredError), store.tree(receipt.subject) as then:
                return list(differences(then, subject))
        return None

    def _writable_store(self) -> Store:
        if self.file.is_writable():
            return self._stores[0]
        self._spool.prepare()
        return self._stores[1]

    def _start_chain(self, entries: list[Entry], key: SigningKey, broken: str | None) -> None:
        note_line, log = self.file.read()
        note = chain.unseal(note_line, HeadNote, key) if note_line else None
        nonce = os.urandom(16).hex()
        aside = f"broken-{datetime.now(UTC):%Y%m%dT%H%M%S}-{nonce[:6]}.jsonl" if log else None
        opened = Opened(nonce=nonce, replaces=note.head if note else None, broken=broken, set_aside_as=aside)
        waiting = self._waiting
        self._forget()
        self._waiting = waiting
        self._extend_chain([opened, *entries], key, aside)

    def _extend_chain(self, entries: list[Entry], key: SigningKey, aside: str | None = None) -> None:
        tip, lines = self._tip, b""
        for entry in entries:
            line, tip = chain.extend(tip, entry, key, datetime.now(UTC))
            lines += line + b"\n"
        self._stamps = []  # if the write fails, look again
        if self._tip.records:
            self.file.append(lines, at=self._size)
        else:
            self.file.start(lines, aside)
        assert tip.head
        self.file.write_note(chain.seal(HeadNote(FORMAT_VERSION, tip.records, tip.head), key))
        self._key = key
        self._take(entries, tip, lines)

    def _clear_spool(self) -> None:
        for path, receipt in self._waiting.items():
            with suppress(OSError, NotStoredError):
                os.unlink(path)
                self._stores[0].put_output(self._stores[1].output(receipt.output))
                with self._stores[1].tree(receipt.subject) as tree:
                    self._stores[0].put_tree(tree)

    def _catch_up(self) -> None:
        stamps = self._read_stamps()
        if stamps == self._stamps and stamps[-1] is None:
            return
        if stamps[:-1] != self._stamps[:-1]:
            self._read_log()
        self._stamps = stamps
        self._read_spool()

    def _read_stamps(self) -> list[bytes | None]:
        return [
            stamp_at(path)
            for path in (self._key_path, self.file.note_path, self.file.path, self._spool.receipts)
        ]

    def _read_log(self) -> None:
        self.file = LogFile(self.git_dir)  # it may be a new clone in the old one's place
        note, log = self.file.read()
        try:
            key = load_key()
        except NoKeyError as error:
            self._forget()
            self._key, self._problem = None, str(error) if log else None
            return
        whole = (log or b"")[: (log or b"").rfind(b"\n") + 1]
        same_key = key and self._key and key.public == self._key.public
        if self._problem or not same_key or sha256(whole[: self._size]).digest() != self._digest.digest():
            self._forget()
        self._key = key
        news = whole[self._size :]
        checked = self._verify(note, news if log is not None else None, key, self._tip)
        if checked.broken:
            self._problem = f"the log does not verify: {checked.broken}"
        else:
            self._take([record.entry for record in checked.records], checked.tip, news)

    def _verify(self, note: bytes | None, log: bytes | None, key: SigningKey | None, after: Tip) -> Checked:
        if log is None and not self.file.was_started():
            return Checked([], Tip(), None)
        lines = (log or b"").split(b"\n")[:-1]  # what follows the last line end is a crash, not a record
        if key is None:
            return Checked([], Tip(), Break(1, "is signed by a key that is not here") if lines else None)
        return chain.verify(lines, key, note, after)

    def _read_spool(self) -> None:
        self._waiting = {}
        for path, line in self._spool.lines().items():
            spooled = self._key and chain.unseal(line, Spooled, self._key)
            if spooled and spooled.repository == self.file.repository:
                self._waiting[path] = spooled.receipt
        self._waiting = dict(sorted(self._waiting.items(), key=lambda item: item[1].finished_at))
        for receipt in self._waiting.values():
            self._history.add(receipt)

    def _take(self, entries: list[Entry], tip: Tip, lines: bytes) -> None:
        for entry in entries:
            self._history.add(entry)
            if isinstance(entry, Receipt) and entry.spooled:
                self._in_chain.add(entry.id)
        self._tip, self._size = tip, self._size + len(lines)
        self._digest.update(lines)
