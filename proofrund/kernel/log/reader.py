"""Reads and verifies one log, and keeps the result in step with the disk.

If the log still starts with the bytes that were already verified, only the new lines are verified. A new
process resumes from a signed checkpoint in the same way.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import sha256

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log import index
from proofrund.kernel.log.chain import Break, Chain, Checked, entry_in, read_note
from proofrund.kernel.log.file import LogFile, OpenLog
from proofrund.kernel.log.folders import keys_of
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.history import PLACE_SIZE, History, Place
from proofrund.kernel.log.index import Checkpoint, Sighting
from proofrund.kernel.log.keys import PublicKey, SigningKey
from proofrund.kernel.log.records import Receipt, Record
from proofrund.kernel.log.resumable_digest import Prefix

CHECKPOINT_EVERY = 100
"""The number of records between checkpoints. A shorter log is as fast to read as its index would be."""
_OFFSET_SIZE = 5


class LogReader:
    """The verified chain and history of one log. It takes no lock, so the caller must serialise calls.

    Reading writes nothing but the index.
    """

    def __init__(self, file: LogFile, log_format: LogFormat) -> None:
        self.file = file
        self._format = log_format
        self._public_key: str | None = None
        self.noted_head: str | None = None
        self._fetch = lru_cache(maxsize=256)(self._receipt_at)
        self.start_over()

    def start_over(self, checkpoint: Checkpoint | None = None) -> None:
        self.chain = Chain(self._format, checkpoint.links if checkpoint else None)
        self.history = History(self._format, self._fetch, checkpoint.summary if checkpoint else None)
        self.problem: str | None = None
        self.verified = checkpoint.prefix if checkpoint else Prefix()
        self._checkpointed = self.chain.length
        self._stamps: list[bytes | None] = []

    @property
    def _has_chain(self) -> bool:
        return bool(self.chain.length) and not self.problem

    def _read_log(self, log: OpenLog, key: SigningKey | None, signer: PublicKey | None) -> None:
        """`signer` must have signed the log. `key` is the user's own, which signs the index."""
        public_key, stamp = signer.public if signer else None, log.stamp()
        sighting = index.load(Sighting, self.file.name, key) if key else None
        digest = sighting.digest if sighting and sighting.stamp == stamp else None
        can_resume = self._has_chain and not self.history.is_ahead_of_log and public_key == self._public_key
        if not (can_resume and _starts_with(log, self.verified, digest)):
            self.start_over()  # Do this first, so that two histories are never in memory at once.
            checkpoint = index.load(Checkpoint, self.file.name, key) if key else None
            is_signers = checkpoint and signer and checkpoint.links.signer in keys_of(signer)
            if checkpoint and is_signers and _starts_with(log, checkpoint.prefix, digest):
                self.start_over(checkpoint)
        self._public_key = public_key
        note = read_note(log.note, key) if key and log.note else None
        self.noted_head = note.head if note else None
        self.problem = "the log was not read to its end"  # This remains if an exception ends the loop.
        for lines, (records, broken) in verify(log, signer, self.chain, self.verified.size):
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
            index.save(Sighting(new_stamp, self.verified.digest), self.file.name, key)
        if self.chain.length - self._checkpointed >= CHECKPOINT_EVERY and not self.history.is_ahead_of_log:
            checkpoint = Checkpoint(self.verified, self.chain.links, self.history.summary())
            index.save(checkpoint, self.file.name, key)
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


def verify(
    log: OpenLog, key: PublicKey | None, chain: Chain, start: int = 0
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
