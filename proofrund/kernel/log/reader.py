"""What a worktree's log and spool say, kept up with the disk."""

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
"""Records. A shorter log is read as fast as its index would be."""
_OFFSET_SIZE = 5


class LogReader:
    """It writes nothing but the index, and takes no lock. The caller serialises calls."""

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
        """The spool's sound receipts, by path."""
        self.waiting: list[Receipt] = []
        """Those of them that the chain lacks, oldest first. The history has them."""
        self._checkpointed = self.chain.length
        self._stamps: list[bytes | None] = []

    @property
    def head(self) -> str | None:
        """How far the log has got: by its chain, or by its note if it has no sound chain."""
        return self.chain.head if self._has_chain else self._noted_head

    @property
    def _has_chain(self) -> bool:
        return bool(self.chain.length) and not self.problem

    def catch_up(self) -> None:
        """A few stats, if nothing has changed."""
        # The spool comes first: a receipt that is being folded is then seen there or in the log.
        spool_lines = self._spool.lines()
        if spool_lines == self._spool_lines and self._stamps == self._read_stamps():
            return
        self.find_file()
        stamps, self._stamps = self._read_stamps(), []
        with self.file.opened() as log:  # before the key, which is then as new as any that signed its note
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
            self.catch_up()  # the key was made or rotated, and used, while the log was being read

    def find_file(self) -> None:
        """A new clone may stand in the old one's place, and it has another note."""
        self.file = LogFile(self._git_dir)

    def append(self, lines: list[bytes], key: SigningKey) -> None:
        """For a writer that holds the lock and has caught up. The waiting receipts are among the lines."""
        verified_stamp, self._stamps = self._stamps[-1:], []
        before, after = self.file.append(b"\n".join([*lines, b""]), at=self.verified.size)
        self.take(lines, key)
        if after and [before] == verified_stamp:
            self._keep_index(after, key)
            self._stamps = [after]

    def take(self, lines: list[bytes], key: SigningKey) -> None:
        """Lines that have just been written."""
        self._add(lines, self.chain.admit(lines, key).records)
        self._public_key = key.public
        self.waiting = []

    def mark_current(self) -> None:
        """Spares a writer that still holds the lock from reading its own write back."""
        self._spool_lines = {
            path: line for path, line in self._spool_lines.items() if path not in self.spooled
        }
        self.spooled = {}
        self._stamps = self._read_stamps()[:-1] + self._stamps[-1:]  # the log's is the one that verified

    def _read_stamps(self) -> list[bytes | None]:
        return [stamp_at(path) for path in (self._key_path, self.file.note_path, self.file.path)]

    def _read_log(self, log: OpenLog, key: SigningKey | None) -> None:
        public_key, stamp = key.public if key else None, log.stamp()
        sighting = index.load(Sighting, self.file.repository, key) if key else None
        digest = sighting.digest if sighting and sighting.stamp == stamp else None
        may_go_on = self._has_chain and not self.history.unplaced and public_key == self._public_key
        if not (may_go_on and _starts_with(log, self.verified, digest)):
            self.start_over()  # first, so that two histories are never in memory at once
            checkpoint = index.load(Checkpoint, self.file.repository, key) if key else None
            if checkpoint and _starts_with(log, checkpoint.prefix, digest):
                self.start_over(checkpoint)
        self._public_key = public_key
        note = read_note(log.note, key) if key and log.note else None
        self._noted_head = note.head if note else None
        self.problem = "the log was not read to its end"  # stays if this is cut short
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
        """A retired key's receipt counts only until the log records the rotation, which folds it in."""
        for step in since(key.rotations, self.chain.signer) if self._has_chain else key.rotations:
            if spooled := unseal_by(line, Spooled, step.old):
                return spooled if came_before(spooled.receipt.started_at, step) else None
        return unseal(line, Spooled, key)

    def _belongs(self, spooled: Spooled) -> bool:
        """Only a log that holds all that came after a receipt can tell whether it is the latest."""
        if (spooled.v, spooled.repository) != (FORMAT_VERSION, self.file.repository):
            return False
        return self.chain.descends_from(spooled.after) if self._has_chain else spooled.after == self.head


def verify(
    log: OpenLog, key: SigningKey | None, chain: Chain, start: int = 0
) -> Iterator[tuple[list[bytes], Checked]]:
    """Continue `chain` with the lines from `start`, and hold it against the note. It ends at a break."""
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
    """Given the whole log's digest, only what follows the prefix needs reading."""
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
