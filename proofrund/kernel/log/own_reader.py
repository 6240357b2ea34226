"""Keeps this key's log for this worktree, and the spool, in step with the disk."""

from contextlib import suppress

import msgspec

from proofrund.kernel.errors import NoKeyError
from proofrund.kernel.host.files import stamp_at
from proofrund.kernel.log.chain import unseal_by
from proofrund.kernel.log.file import LogFile
from proofrund.kernel.log.folders import has_logs, own_folder
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.index import Checkpoint
from proofrund.kernel.log.keys import SigningKey, key_path, load_key
from proofrund.kernel.log.missing_key import marker_path
from proofrund.kernel.log.reader import LogReader
from proofrund.kernel.log.records import FORMAT_VERSION, Receipt, Spooled, SpooledEntry
from proofrund.kernel.log.rotation import came_before, since
from proofrund.kernel.log.spool import Spool
from proofrund.kernel.log.waiting import Waiting, in_order


class OwnReader(LogReader):
    def __init__(self, git_dir: bytes, spool: Spool, log_format: LogFormat) -> None:
        self._git_dir = git_dir
        self._spool = spool
        self._key_path = key_path()
        self._spool_lines: dict[bytes, bytes] = {}
        super().__init__(_own_file(git_dir), log_format)

    def start_over(self, checkpoint: Checkpoint | None = None) -> None:
        super().start_over(checkpoint)
        self.spooled: dict[bytes, Waiting] = {}
        """The spool's valid lines, by path."""
        self.waiting: list[Waiting] = []
        """Those that are not in the chain yet, oldest first. The history includes them."""

    @property
    def head(self) -> str | None:
        """The hash of the last record. It comes from the head note if there is no valid chain."""
        return self.chain.head if self._has_chain else self.noted_head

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
                self.problem = str(error) if spool_lines or has_logs(self._git_dir) else None
            else:
                self._read_log(log, key, key)
                if key:
                    self._read_spool(spool_lines, key)
        self._stamps, self._spool_lines = [] if may_change_unseen else stamps, spool_lines
        if self.problem and self._read_stamps()[0] != stamps[0]:
            self.catch_up()  # The key was created or rotated, and then used, while the log was being read.

    def is_current(self) -> bool:
        """True if the key, the note and a sound log are as they were last read, so this is still our log."""
        return self._has_chain and self._stamps == self._read_stamps()

    def find_file(self) -> None:
        """Locates the log again. It depends on the key, and a new clone here has another head note."""
        file = _own_file(self._git_dir)
        if file.name != self.file.name:
            self.start_over()
        self.file = file

    def append(self, lines: list[bytes], key: SigningKey) -> None:
        """Writes lines to the log and adds them to the chain and history.

        The caller must hold the lock, have caught up, and include the waiting entries in the lines.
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
        key = stamp_at(self._key_path) or stamp_at(marker_path())  # it says why there is no key
        return [key, stamp_at(self.file.note_path), stamp_at(self.file.path)]

    def _read_spool(self, lines: dict[bytes, bytes], key: SigningKey) -> None:
        self.spooled = {path: found for path, line in lines.items() if (found := self._unsealed(line, key))}
        self.waiting = in_order(self.spooled.values(), self.history)
        for each in self.waiting:
            self.history.add(each.entry)

    def _unsealed(self, line: bytes, key: SigningKey) -> Waiting | None:
        """Returns what a line of the spool holds, if its signature is valid and it belongs here.

        A retired key is accepted only until the log records the rotation, which also empties the spool.
        """
        for step in since(key.rotations, self.chain.signer) if self._has_chain else key.rotations:
            if found := self._signed_by(line, step.old):
                begun = found.entry.started_at if isinstance(found.entry, Receipt) else found.at
                return found if came_before(begun, step) else None
        return self._signed_by(line, key.public)

    def _signed_by(self, line: bytes, public: str) -> Waiting | None:
        if run := unseal_by(line, Spooled, public):
            found = Waiting(run.receipt.id, run.receipt.finished_at, run.receipt)
            return found if self._belongs(run) else None
        if (
            (other := unseal_by(line, SpooledEntry, public))
            and self._belongs(other)
            and self._is_of_this_chain(other)
        ):
            with suppress(msgspec.DecodeError):  # a later version's kind of entry, which is left in place
                entry = self._format.decode_entry(other.entry)
                return Waiting(entry.spool_id, other.at, entry, other.follows) if entry.spool_id else None
        return None

    def _is_of_this_chain(self, spooled: SpooledEntry) -> bool:
        """False if its chain broke. A task's number would mean another task in the next one."""
        links = self.chain.links
        return not (self.problem or (links.broken and spooled.after == links.replaces))

    def _belongs(self, spooled: Spooled | SpooledEntry) -> bool:
        """True if it was spooled for this repository, and the log has all records since then.

        Without those records, there is no way to tell whether it is the latest.
        """
        if (spooled.v, spooled.repository) != (FORMAT_VERSION, self.file.repository):
            return False
        return self.chain.descends_from(spooled.after) if self._has_chain else spooled.after == self.head


def _own_file(git_dir: bytes) -> LogFile:
    key = None
    with suppress(NoKeyError):  # reading the log meets it too, and reports it
        key = load_key()
    return LogFile(own_folder(git_dir, key), git_dir)
