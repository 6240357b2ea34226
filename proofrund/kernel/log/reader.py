"""Reads and verifies a worktree's log and spool, and keeps the result in step with the disk.

If the log still starts with the bytes that were already verified, only the new lines are verified. A new
process resumes from a signed checkpoint in the same way.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256

from proofrund.kernel.errors import NoKeyError, ProofRunError
from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.log import index
from proofrund.kernel.log.chain import Break, Chain, Checked, entry_in, read_note, unseal, unseal_by
from proofrund.kernel.log.file import LogFile, OpenLog
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.history import PLACE_SIZE, History, Place
from proofrund.kernel.log.index import Checkpoint, Sighting
from proofrund.kernel.log.keys import SigningKey, key_path, load_key
from proofrund.kernel.log.records import FORMAT_VERSION, Receipt, Record, Spooled
from proofrund.kernel.log.resumable_digest import Prefix
from proofrund.kernel.log.rotation import came_before, since
from proofrund.kernel.log.spool import Spool

CHECKPOINT_EVERY = 100
"""The number of records between checkpoints. A shorter log is as fast to read as its index would be."""
_OFFSET_SIZE = 5


class LogReader:
    """The verified chain and history of one log. It takes no lock, so the caller must serialise calls.

    Reading writes nothing but the index.
    """

    def __init__(self, git_dir: bytes, spool: Spool, log_format: LogFormat) -> None:
        self._format = log_format
        self._git_dir = git_dir
        self._spool = spool
        self._key_path = key_path()
        self._public_key: str | None = None
        self._noted_head: str | None = None
        self._spool_lines: dict[bytes, bytes] = {}
        self._fetch = lru_cache(maxsize=256)(self._receipt_at)
        self.file = LogFile(git_dir)
        self.start_over()

    def start_over(self, checkpoint: Checkpoint | None = None) -> None:
        self.chain = Chain(self._format, checkpoint.links if checkpoint else None)
        self.history = History(self._format, self._fetch, checkpoint.summary if checkpoint else None)
        self.problem: str | None = None
        self.verified = checkpoint.prefix if checkpoint else Prefix()
        self.spooled: dict[bytes, Receipt] = {}
        """The spool's valid receipts, by path."""
        self.waiting: list[Receipt] = []
        """The spooled receipts that are not in the chain yet, oldest first. The history includes them."""
        self._checkpointed = self.chain.length
        self._stamps: list[bytes | None] = []

    @property
    def head(self) -> str | None:
        """The hash of the last record. It comes from the head note if there is no valid chain."""
        return self.chain.head if self._has_chain else self._noted_head

    @property
    def _has_chain(self) -> bool:
        return bool(self.chain.length) and not self.problem

    def catch_up(self) -> None:
        """Reads whatever changed on disk. If nothing did, it costs only a few stat calls."""
        # Read the spool first, so that a receipt being moved to the log is seen in at least one of them.
        spool_lines = self._spool.lines()
        if spool_lines == self._spool_lines and self._stamps == self._read_stamps():
            return
        self.find_file()
        stamps, self._stamps = self._read_stamps(), []
        with self.file.opened() as log:  # Load the key afterwards, so it is no older than the note's signer.
            may_change_unseen = stamps[-1] and not log.stamp()
            try:
                key = load_key()
            except NoKeyError as error:
                self.start_over()
                self.problem = str(error) if spool_lines or stamp_at(self.file.path) else None
            else:
                self._read_log(log, key)
                if key:
                    self._read_spool(spool_lines, key)
        self._stamps, self._spool_lines = [] if may_change_unseen else stamps, spool_lines
        if self.problem and stamp_at(self._key_path) != stamps[0]:
            self.catch_up()  # The key was created or rotated, and then used, while the log was being read.

    def find_file(self) -> None:
        """Locates the log's files again. A new clone at the same path has a different head note."""
        self.file = LogFile(self._git_dir)

    def append(self, lines: list[bytes], key: SigningKey) -> None:
        """Writes lines to the log and adds them to the chain and history.

        The caller must hold the lock, have caught up, and include the waiting receipts in the lines.
        """
        verified_stamp, self._stamps = self._stamps[-1:], []
        before, after = self.file.append(b"\n".join([*lines, b""]), at=self.verified.size)
        self.take(lines, key)
        if after and [before] == verified_stamp:
            self._keep_index(after, key)
            self._stamps = [after]

    def take(self, lines: list[bytes], key: SigningKey) -> None:
        """Adds lines that were just written to the chain and history."""
        self._add(lines, self.chain.admit(lines, key).records)
        self._public_key = key.public
        self.waiting = []

    def mark_current(self) -> None:
        """Marks the reader as up to date, so a writer that holds the lock need not reread its own write."""
        self._spool_lines = {
            path: line for path, line in self._spool_lines.items() if path not in self.spooled
        }
        self.spooled = {}
        self._stamps = self._read_stamps()[:-1] + self._stamps[-1:]  # Keep the log's verified stamp.

    def _read_stamps(self) -> list[bytes | None]:
        return [stamp_at(path) for path in (self._key_path, self.file.note_path, self.file.path)]

    def _read_log(self, log: OpenLog, key: SigningKey | None) -> None:
        public_key, stamp = key.public if key else None, log.stamp()
        sighting = index.load(Sighting, self.file.repository, key) if key else None
        digest = sighting.digest if sighting and sighting.stamp == stamp else None
        can_resume = self._has_chain and not self.history.unplaced and public_key == self._public_key
        if not (can_resume and _starts_with(log, self.verified, digest)):
            self.start_over()  # Do this first, so that two histories are never in memory at once.
            checkpoint = index.load(Checkpoint, self.file.repository, key) if key else None
            if checkpoint and _starts_with(log, checkpoint.prefix, digest):
                self.start_over(checkpoint)
        self._public_key = public_key
        note = read_note(log.note, key) if key and log.note else None
        self._noted_head = note.head if note else None
        self.problem = "the log was not read to its end"  # This remains if an exception ends the loop.
        for lines, (records, broken) in verify(log, key, self.chain, self.verified.size):
            if broken:
                self.start_over()
                self.problem = f"the log does not verify: {broken}"
                return
            self._add(lines, records)
        self.problem = None
        if key and stamp and stamp == log.stamp():
            self._keep_index(None if digest == self.verified.digest else stamp, key)

    def _keep_index(self, new_stamp: bytes | None, key: SigningKey) -> None:
        if new_stamp and self.chain.length >= CHECKPOINT_EVERY:
            index.save(Sighting(new_stamp, self.verified.digest), self.file.repository, key)
        if self.chain.length - self._checkpointed >= CHECKPOINT_EVERY and not self.history.unplaced:
            checkpoint = Checkpoint(self.verified, self.chain.links, self.history.summary())
            index.save(checkpoint, self.file.repository, key)
            self._checkpointed = self.chain.length

    def _add(self, lines: list[bytes], records: Iterable[Record]) -> None:
        offset = self.verified.size
        for line, record in zip(lines, records, strict=False):
            self.history.add(record.entry, _place(offset, line))
            offset += len(line) + 1
        self.verified = self.verified.extended(b"\n".join([*lines, b""]))

    def _receipt_at(self, place: Place) -> Receipt:
        offset = int.from_bytes(place[:_OFFSET_SIZE])
        with self.file.opened() as log:
            line = log.line_at(offset)
        if _place(offset, line) == place and isinstance(receipt := entry_in(self._format, line), Receipt):
            return receipt
        self._stamps, self._public_key = [], None
        raise ProofRunError("the log was changed while it was being read; `proofrun log verify` says how")

    def _read_spool(self, lines: dict[bytes, bytes], key: SigningKey) -> None:
        self.spooled = {
            path: spooled.receipt
            for path, line in lines.items()
            if (spooled := self._unseal_spooled(line, key)) and self._belongs(spooled)
        }
        new = {receipt for receipt in self.spooled.values() if not self.history.has_spooled(receipt.id)}
        self.waiting = sorted(new, key=lambda receipt: (receipt.finished_at, not receipt.passed))
        for receipt in self.waiting:
            self.history.add(receipt)

    def _unseal_spooled(self, line: bytes, key: SigningKey) -> Spooled | None:
        """Returns a spooled receipt if its signature is valid.

        A retired key is accepted only until the log records the rotation, which also empties the spool.
        """
        for step in since(key.rotations, self.chain.signer) if self._has_chain else key.rotations:
            if spooled := unseal_by(line, Spooled, step.old):
                return spooled if came_before(spooled.receipt.started_at, step) else None
        return unseal(line, Spooled, key)

    def _belongs(self, spooled: Spooled) -> bool:
        """True if the receipt was spooled for this repository, and the log has all records since then.

        Without those records, there is no way to tell whether the receipt is the latest.
        """
        if (spooled.v, spooled.repository) != (FORMAT_VERSION, self.file.repository):
            return False
        return self.chain.descends_from(spooled.after) if self._has_chain else spooled.after == self.head


def verify(
    log: OpenLog, key: SigningKey | None, chain: Chain, start: int = 0
) -> Iterator[tuple[list[bytes], Checked]]:
    """Extends `chain` with the lines from `start`, then compares it with the head note. Stops at a break."""
    if key is None:
        if any(log.chunks(start)):
            yield [], Checked([], Break(1, "is signed by a key that is not here"))
        return
    for lines, checked in chain.admit_each(log.chunks(start), key):
        yield lines, checked
        if checked.broken:
            return
    if log.started and log.note is not None:
        yield [], Checked([], chain.against_note(log.note, key))


def _starts_with(log: OpenLog, prefix: Prefix, known_digest: bytes | None) -> bool:
    """True if the log starts with `prefix`. If its whole digest is known, only the rest has to be read."""
    if known_digest:
        whole = prefix
        for chunk in log.chunks(prefix.size):
            whole = whole.extended(chunk)
        if whole.digest == known_digest:
            return True
    found = Prefix()
    for chunk in log.chunks():
        found = found.extended(chunk[: prefix.size - found.size])
        if found.size == prefix.size:
            break
    return found == prefix


def _place(offset: int, line: bytes) -> Place:
    return (offset.to_bytes(_OFFSET_SIZE) + sha256(line).digest())[:PLACE_SIZE]
