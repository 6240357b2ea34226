"""What a worktree's log and spool say, kept up with the disk."""

from collections.abc import Iterable
from hashlib import sha256

from proofrund.core.chain import Break, Chain, Checked, read_note, unseal, unseal_by
from proofrund.core.errors import NoKeyError
from proofrund.core.history import History
from proofrund.core.records import FORMAT_VERSION, Receipt, Record, Spooled
from proofrund.core.rotation import came_before, since
from proofrund.system.files import stamp_at
from proofrund.system.keys import SigningKey, key_path, load_key
from proofrund.system.log_file import LogFile, Stored
from proofrund.system.spool import Spool


class LogReader:
    """It writes nothing and takes no lock. The caller serialises calls."""

    def __init__(self, git_dir: bytes, spool: Spool) -> None:
        self._git_dir = git_dir
        self._spool = spool
        self._key_path = key_path()
        self._public_key: str | None = None
        self._noted_head: str | None = None
        self._spool_lines: dict[bytes, bytes] = {}
        self.file = LogFile(git_dir)
        self.start_over()

    def start_over(self) -> None:
        self.chain = Chain()
        self.history = History()
        self.problem: str | None = None
        self.size = 0
        """How many bytes of the log have verified."""
        self.spooled: dict[bytes, Receipt] = {}
        """The spool's sound receipts, by path."""
        self.waiting: list[Receipt] = []
        """Those of them that the chain lacks, oldest first. The history has them."""
        self._digest = sha256()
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
        stored = self.file.read()  # before the key, which is then as new as any that signed it
        try:
            key = load_key()
        except NoKeyError as error:
            self.start_over()
            self.problem = str(error) if spool_lines or stamp_at(self.file.path) else None
        else:
            self._read_log(stored, key)
            if key:
                self._read_spool(spool_lines, key)
        self._stamps, self._spool_lines = stamps, spool_lines

    def find_file(self) -> None:
        """A new clone may stand in the old one's place, and it has another note."""
        self.file = LogFile(self._git_dir)

    def take(self, lines: list[bytes], key: SigningKey) -> None:
        """Lines that the caller has just appended, the waiting receipts among them."""
        self._add(self.chain.admit(lines, key).records, b"\n".join([*lines, b""]))
        self._public_key = key.public
        self.waiting = []

    def mark_current(self) -> None:
        """Spares a writer that still holds the lock from reading its own write back."""
        self._spool_lines = {
            path: line for path, line in self._spool_lines.items() if path not in self.spooled
        }
        self.spooled = {}
        self._stamps = self._read_stamps()

    def _read_stamps(self) -> list[bytes | None]:
        return [stamp_at(path) for path in (self._key_path, self.file.note_path, self.file.path)]

    def _read_log(self, stored: Stored, key: SigningKey | None) -> None:
        public_key = key.public if key else None
        only_grew = sha256(memoryview(stored.log)[: self.size]).digest() == self._digest.digest()
        if self.problem or self.waiting or public_key != self._public_key or not only_grew:
            self.start_over()
        self._public_key = public_key
        note = read_note(stored.note, key) if key and stored.note else None
        self._noted_head = note.head if note else None
        news = stored.log[self.size : stored.log.rfind(b"\n") + 1]
        records, broken = verify(stored._replace(log=news), key, self.chain)
        if broken:
            self.problem = f"the log does not verify: {broken}"
        else:
            self._add(records, news)

    def _add(self, records: Iterable[Record], lines: bytes) -> None:
        for record in records:
            self.history.add(record.entry)
        self.size += len(lines)
        self._digest.update(lines)

    def _read_spool(self, lines: dict[bytes, bytes], key: SigningKey) -> None:
        self.spooled = {
            path: spooled.receipt
            for path, line in lines.items()
            if (spooled := self._unseal_spooled(line, key)) and self._belongs(spooled)
        }
        new = {receipt for receipt in self.spooled.values() if receipt.id not in self.history.spooled_ids}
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


def verify(stored: Stored, key: SigningKey | None, chain: Chain) -> Checked:
    """Continue `chain` with the stored lines, and hold it against the note."""
    lines = stored.log.split(b"\n")[:-1]  # what follows the last line end is a crash, not a record
    if key is None:
        return Checked([], Break(1, "is signed by a key that is not here") if lines else None)
    records, broken = chain.admit(lines, key)
    if not broken and stored.started and stored.note is not None:
        broken = chain.against_note(stored.note, key)
    return Checked(records, broken)
