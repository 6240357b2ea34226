"""Reads, verifies and appends to a worktree's signed log.

If the git directory is read-only, entries go to the spool, and the next append moves them into the log. If
the log does not verify, the next append sets it aside and starts a new chain.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from proofrund.kernel.context.parts import LOST_CONTEXT, NO_CONTEXT, Context
from proofrund.kernel.errors import NoKeyError, ProofRunError
from proofrund.kernel.fingerprint.drift import Drift
from proofrund.kernel.fingerprint.tree import Difference, Node
from proofrund.kernel.host.files import stamp_at, write_atomically
from proofrund.kernel.log.chain import DISPLACED, Chain, Checked, seal
from proofrund.kernel.log.displaced import DisplacedChains
from proofrund.kernel.log.distinctions import Distinctions
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.expiry import DAY
from proofrund.kernel.log.file import LogFile
from proofrund.kernel.log.format import LogFormat, Retained
from proofrund.kernel.log.history import History
from proofrund.kernel.log.keys import SigningKey, held_key, key_path, load_key, load_or_make_key
from proofrund.kernel.log.other_logs import Borrowed, logs_of
from proofrund.kernel.log.own_reader import OwnReader
from proofrund.kernel.log.reader import verify
from proofrund.kernel.log.recent_contexts import RecentContexts
from proofrund.kernel.log.records import FORMAT_VERSION, KeyRotated, Opened, Receipt, Record, Spooled
from proofrund.kernel.log.retention import retained_by
from proofrund.kernel.log.rotation import since
from proofrund.kernel.log.spool import Spool
from proofrund.kernel.log.store import NotStoredError, Store
from proofrund.kernel.log.waiting import Waiting, sealed
from proofrund.kernel.text import printable


class Evidence(NamedTuple):
    """The log's history, and the reason if the log cannot be trusted. In that case the history is empty."""

    history: History
    problem: str | None


class SignedLog:
    """One worktree's log and stored outputs. Threads and other processes can safely use it at once."""

    def __init__(self, root: bytes, git_dir: bytes, log_format: LogFormat) -> None:
        self.format = log_format
        self.git_dir = git_dir
        self._root = root
        self._spool = Spool(root)
        self._reader = OwnReader(git_dir, self._spool, log_format)
        self._all_logs = logs_of(git_dir, log_format)
        self._lock = threading.Lock()
        self._recovered: tuple[str, datetime | None] | None = None
        """Identifies the chain that is known to lack no displaced one."""
        self._context = RecentContexts(self._read_context)
        self._distinctions = Distinctions(self._stores)
        self._drifts: dict[tuple[str, str], tuple[str, Drift]] = {}
        """By project and check: the receipt's subject in the last comparison, and the drift from it."""

    @property
    def file(self) -> LogFile:
        return self._reader.file

    @contextmanager
    def evidence(self) -> Iterator[Evidence]:
        """Yields the current history, which does not change inside the block.

        The block holds a lock, so it must not call this again or write to the log.
        """
        with self._caught_up() as log:
            if self._recovered == _chain_name(log):
                yield _evidence(log, self.format)
                return
        with suppress(OSError):  # a read-only git directory; the first writer does it
            self._recover_displaced()
        with self._caught_up() as log:
            yield _evidence(log, self.format)

    def borrowed(self, own_key_only: bool = False) -> AbstractContextManager[Borrowed]:
        """Provides the repository's other logs that count. Use it inside `evidence`, never around it."""
        return self._all_logs.besides(self.file.folder, own_key_only, self._reader.chain.follows_break_at)

    def read_all(self, keep: int | None = None) -> Checked:
        """Verifies every record from disk, without the index. Returns only the last `keep` records."""
        records: deque[Record] = deque(maxlen=keep)
        broken, key_stamp = None, stamp_at(key_path())
        with suppress(ProofRunError, OSError):
            self._recover_displaced()
        with self._lock:
            self._reader.find_file()
        with self.file.opened() as log:
            for _, checked in verify(log, load_key(), Chain(self.format)):
                records += checked.records
                broken = checked.broken
        if broken and stamp_at(key_path()) != key_stamp:
            return self.read_all(keep)
        return Checked(list(records), broken)

    def read_last(self, count: int) -> Checked:
        with suppress(OSError):
            self._recover_displaced()
        with self._caught_up() as log, log.file.opened() as stored:
            lines = [] if log.problem else stored.last_lines(count, log.verified.size)
        key = load_key()
        if key and lines and not (checked := Chain.stretch(self.format, lines, key)).broken:
            return checked
        return self.read_all(count)

    def record(self, receipt: Receipt) -> str | None:
        """Stores a receipt durably, in the log or the spool.

        Returns the reason if a broken log was set aside.
        """
        if self._file_to_write().is_writable():
            set_aside = self.append(receipt)
            with suppress(ProofRunError, OSError):
                self._tidy_daily()
            return set_aside
        with held_key() as key, self._caught_up(to_write=True) as log:
            spooled = Spooled(FORMAT_VERSION, log.file.repository, log.head, replace(receipt, spooled=True))
            self._spool.put(receipt.id, seal(spooled, key))
        return None

    def append(self, *entries: BaseEntry, may_start_over: bool = True) -> str | None:
        """Appends whatever is spooled, then the entries. With a read-only git directory it spools them.

        Returns the reason if a broken log was set aside.
        """
        if not self._file_to_write().is_writable():
            self._spool_entries(entries)
            return None
        self._recover_displaced()
        # Take the file lock first, so that waiting for another process does not block readers.
        with self._file_locked(), self._spool.locked(), held_key() as key, self._caught_up() as log:
            broken, spooled, new = log.problem, log.spooled, [*(w.entry for w in log.waiting), *entries]
            if broken and not may_start_over:
                return None
            if new and (broken or not log.chain.length):
                self._start_chain(new, key)
            elif not broken and (new := [*self._rotations(key), *new]):
                self._extend_chain(new, key)
            self._clear_spool(spooled)
            log.mark_current()
        if self._spool.has_archive():
            from proofrund.kernel import housekeeping  # slow to import

            with suppress(ProofRunError, OSError):  # its versions can still be read where they are
                housekeeping.move_archive(self._root, self.git_dir, *self.archive_homes, self._retained)
        return broken

    def _spool_entries(self, entries: Sequence[BaseEntry]) -> None:
        self._spool.prepare()
        with self._spool.locked(), held_key() as key, self._caught_up(to_write=True) as log:
            if log.problem:
                raise ProofRunError(f"{log.problem}; a run outside the sandbox starts a new one")
            for name, line in sealed(entries, log.waiting, log.file.repository, log.head, key):
                self._spool.put(name, line)

    def _rotations(self, key: SigningKey) -> list[KeyRotated]:
        steps = since(key.rotations, self._reader.chain.signer)
        return [KeyRotated(steps=tuple(steps))] if steps else []

    def chunks(self) -> Iterator[bytes]:
        """Yields the log's lines in chunks. Where the spool cannot be folded, its entries follow as lines."""
        self.fold_spool()
        key, end, spooled = load_key(), None, []
        with self._caught_up() as log:
            if key and log.waiting:
                entries = [*self._rotations(key), *(each.entry for each in log.waiting)]
                end, spooled = log.verified.size, log.chain.next_lines(entries, key, datetime.now(UTC))
        with self.file.opened() as stored:
            for chunk in stored.chunks():
                yield chunk[:end]
                end = end and max(0, end - len(chunk))
        yield b"".join(line + b"\n" for line in spooled)

    @property
    def archive_homes(self) -> tuple[bytes, bytes]:
        """The folders that may hold an archive: the log's, and the spool's."""
        return self.file.folder, self._spool.users_folder

    def prepare_to_write(self) -> bool:
        """Makes the log's folder, or else the spool. Returns True if the log's folder can be written."""
        with suppress(NoKeyError, OSError):
            if self._file_to_write().is_writable():
                self._recover_displaced()
        if self.file.is_writable():
            return True
        self._spool.prepare()
        return False

    def fold_spool(self) -> None:
        """Moves what is spooled into the log, if the log is valid and writable."""
        with self._caught_up() as log:
            wanted = log.spooled and not log.problem
        if wanted and self.file.is_writable():
            self.append(may_start_over=False)

    def follow_rotation(self) -> bool:
        """Records a key rotation now instead of at the next write. Returns True if there was one."""
        with self._caught_up() as log:
            signer = None if log.problem else log.chain.signer
        wanted = bool(signer and (key := load_key()) and key.public != signer and self.file.is_writable())
        if wanted:
            self.append(may_start_over=False)
        return wanted

    def keep_output(self, output: bytes) -> None:
        with suppress(ProofRunError, OSError):  # A receipt without its output is better than no receipt.
            store = self._writable_store()
            if store.put_output(output) and (retained := self._retained()):
                store.prune_outputs(retained.outputs)

    def keep_context(self, context: Context) -> str:
        """Stores a context, and returns its digest."""
        encoded = context.encoded()
        with suppress(ProofRunError, OSError):  # a failure is still worth recording; its receipt is STALE
            self._writable_store().put_context(encoded)
        return sha256(encoded).hexdigest()

    def context(self, receipt: Receipt) -> Context:
        """Takes no lock, so it may be called while the evidence is held."""
        return self.stored_context(receipt.context)

    def stored_context(self, digest: str | None) -> Context:
        if not digest:
            return NO_CONTEXT
        try:
            return self._context(digest)
        except (NotStoredError, OSError):
            return LOST_CONTEXT

    def _read_context(self, digest: str) -> Context:
        for store in self._stores():
            with suppress(NotStoredError, PermissionError, msgspec.DecodeError):
                return msgspec.msgpack.decode(store.context(digest), type=Context)
        raise NotStoredError

    def keep_tree(self, tree: Node) -> None:
        with suppress(ProofRunError, OSError):  # The tree is only needed for `why` to name files.
            store = self._writable_store()
            if store.put_tree(tree) and (retained := self._retained()):
                store.prune_trees(retained.listings)

    def collect_garbage(self, shown: Sequence[Receipt]) -> dict[str, int]:
        """Deletes unneeded data, and returns the bytes freed by kind.

        `shown` holds the receipts behind the current statuses, whose data is kept.
        """
        from proofrund.kernel import housekeeping

        self._require_writable()
        return housekeeping.collect(self._root, self.git_dir, self.file.folder, lambda: self._retained(shown))

    def stored(self, digest: str) -> bytes | None:
        """Returns an output or an artifact, or None if it is no longer stored or was changed."""
        for store in self._stores():
            with suppress(NotStoredError, PermissionError):
                return store.output(digest)
        return None

    def output(self, receipt: Receipt) -> bytes:
        if (output := self.stored(receipt.output)) is None:
            raise ProofRunError(
                f"the output of {printable(receipt.check)} is no longer stored, or was changed"
            )
        return output

    def differences(self, receipt: Receipt, subject: Node) -> Sequence[Difference] | None:
        """Returns how `subject` differs from the receipt's code, or None if that listing was not kept."""
        start, known = self._drifts.get((receipt.project, receipt.check), (None, None))
        if known and start == receipt.subject:
            drift = known.to(subject)
        elif stored := self._drift_from(receipt.subject, subject):
            drift = stored
        else:
            return None
        self._drifts[receipt.project, receipt.check] = receipt.subject, drift
        return drift.differences

    def a_difference(self, digest: str, subject: Node) -> Difference | None:
        """Returns one way in which `subject` differs from a version, or None if none is known."""
        return self._distinctions.between(digest, subject)

    def _drift_from(self, digest: str, subject: Node) -> Drift | None:
        for store in self._stores():
            with suppress(NotStoredError), store.tree(digest) as then:
                return Drift(then).to(subject)
        return None

    @contextmanager
    def _caught_up(self, to_write: bool = False) -> Iterator[OwnReader]:
        with self._lock:
            if to_write:
                self._reader.find_file()
            self._reader.catch_up()
            yield self._reader

    @contextmanager
    def _file_locked(self) -> Iterator[None]:
        while True:
            file = self.file
            with file.locked():
                if self._file_to_write().folder == file.folder:  # or another key took it first
                    yield
                    return

    def _file_to_write(self) -> LogFile:
        """The key comes first, since it decides which log is ours."""
        with self._lock:
            if not self._reader.is_current():
                load_or_make_key()
                self._reader.find_file()
            return self.file

    def _recover_displaced(self) -> None:
        """Brings back this key's chains that the first release set aside for another key's."""
        with self._caught_up() as log:
            if self._recovered == (name := _chain_name(log)):
                return
            is_new = not log.chain.length and not log.file.was_started()
            key = None
            with suppress(NoKeyError):
                key = load_key() if is_new or log.chain.links.broken == DISPLACED else None
            chains = key and DisplacedChains(self.git_dir, key, self.format)
            if not (chains and (chains.last_under_anothers() if is_new else chains.any_before(log.chain))):
                self._recovered = name
                return
        with self._file_locked(), held_key() as key, self._caught_up() as log:
            chains = DisplacedChains(self.git_dir, key, self.format)
            if not log.file.was_started() and (last := chains.last_under_anothers()):
                chains.restore(last, log.file)
                log.catch_up()
            if chains.any_before(log.chain):
                self._join(chains, key)

    def _join(self, chains: DisplacedChains, key: SigningKey) -> None:
        log, now = self._reader, datetime.now(UTC)
        with self.file.opened() as stored:
            if not (joined := chains.joined(stored)):
                return
        entries, spooled = [*joined.entries, *((now, each.entry) for each in log.waiting)], log.spooled
        self._replace_chain(entries, key, "joined", log.noted_head or log.head, joined.broken)
        self._clear_spool(spooled)

    @property
    def _store(self) -> Store:
        return Store(self.file.folder)

    def _stores(self) -> Iterator[Store]:
        """The spool comes first, since what is being folded moves from there to the log's own store."""
        yield from (self._spool.store, self._store)
        yield from map(Store, self._all_logs.folders())

    def _require_writable(self) -> None:
        if not self._file_to_write().is_writable():
            raise ProofRunError(f"cannot write to {printable(self.file.folder)}")

    def _retained(self, shown: Sequence[Receipt] = ()) -> Retained | None:
        with self.evidence() as (history, problem):
            return None if problem else retained_by(history, shown)

    def _tidy_daily(self) -> None:
        marker = self.file.folder + b"/tidied"
        if os.path.exists(marker):
            if abs(time.time() - os.stat(marker).st_mtime) < DAY:
                return
            from proofrund.kernel import housekeeping  # slow to import

            if not housekeeping.tidy(self._root, self.git_dir, self.file.folder, self._retained):
                return
        write_atomically(marker, b"")

    def _writable_store(self) -> Store:
        if self._file_to_write().is_writable():
            return self._store
        self._spool.prepare()
        return self._spool.store

    def _start_chain(self, entries: list[BaseEntry], key: SigningKey) -> None:
        log, now = self._reader, datetime.now(UTC)
        self._replace_chain([(now, entry) for entry in entries], key, "broken", log.head, log.problem)

    def _replace_chain(
        self,
        entries: list[tuple[datetime, BaseEntry]],
        key: SigningKey,
        label: str,
        replaces: str | None,
        broken: str | None,
    ) -> None:
        """Writes a new chain. The old one is kept, under a name that begins with `label`."""
        log, nonce, now = self._reader, os.urandom(16).hex(), datetime.now(UTC)
        with self.file.opened() as old:
            has_bytes = bool(old.file.read(1))
        aside = f"{label}-{now:%Y%m%dT%H%M%S}-{nonce[:6]}.jsonl" if has_bytes else None
        opened = Opened(nonce=nonce, replaces=replaces, broken=broken, set_aside_as=aside)
        log.start_over()
        lines = log.chain.dated_lines([(now, opened), *entries], key)
        self.file.start(b"\n".join([*lines, b""]), aside)
        log.take(lines, key)
        self.file.write_note(log.chain.note(key))

    def _extend_chain(self, entries: list[BaseEntry], key: SigningKey) -> None:
        lines = self._reader.chain.next_lines(entries, key, datetime.now(UTC))
        self._reader.append(lines, key)
        self.file.write_note(self._reader.chain.note(key))

    def _clear_spool(self, spooled: dict[bytes, Waiting]) -> None:
        for path, each in spooled.items():
            self._spool.copy_stored(each.entry, self._store)
            self._spool.remove(path)


def _chain_name(log: OwnReader) -> tuple[str, datetime | None]:
    return log.file.name, log.chain.links.opened_at


def _evidence(log: OwnReader, log_format: LogFormat) -> Evidence:
    return Evidence(History(log_format) if log.problem else log.history, log.problem)
