"""The log's bytes, under a git directory, and its head note, beside the key."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import BinaryIO, NamedTuple

from proofrund.system.files import contents, sync_folder, write_atomically
from proofrund.system.places import state_folder

_FS_IOC_GETVERSION = 0x80087601


class Stored(NamedTuple):
    log: bytes
    note: bytes | None
    started: bool
    """Whether this git directory ever had a log. If not, a note is that of a clone that stood here before."""


class LogFile:
    def __init__(self, git_dir: bytes) -> None:
        self.folder = git_dir + b"/proofrun"
        self.path = self.folder + b"/log.jsonl"
        self._started = self.folder + b"/started"
        self.repository = _identity(git_dir)
        self.note_path = state_folder() + b"/heads/%b.json" % self.repository.encode()

    def read(self) -> Stored:
        """In the reverse of the order of writing, so that a reader needs no lock."""
        started = os.path.lexists(self._started)
        note = contents(self.note_path)
        log = contents(self.path)
        return Stored(log or b"", note and note.removesuffix(b"\n"), started or log is not None)

    def is_writable(self) -> bool:
        try:
            self._open_lock().close()  # not os.access, which knows nothing of Landlock
        except OSError:
            return False
        return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Shuts out other writers, be they processes or threads."""
        with self._open_lock() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def append(self, lines: bytes, at: int) -> None:
        """Whatever lies beyond `at` is a torn line, left by a crash."""
        with open(self.path, "r+b") as log:
            log.truncate(at)
            log.seek(at)
            log.write(lines)
            log.flush()
            os.fsync(log)

    def start(self, lines: bytes, set_aside_as: str | None) -> None:
        if set_aside_as:
            os.link(self.path, self.folder + b"/" + set_aside_as.encode(), follow_symlinks=False)
        write_atomically(self.path, lines, durable=True)
        write_atomically(self._started, b"")
        sync_folder(self.folder)

    def write_note(self, line: bytes) -> None:
        with suppress(OSError):  # a read-only home: the log runs ahead
            write_atomically(self.note_path, line + b"\n", durable=True)

    def _open_lock(self) -> BinaryIO:
        with suppress(FileExistsError):
            os.mkdir(self.folder)
        return open(self.folder + b"/lock", "ab")


def _identity(git_dir: bytes) -> str:
    """Names this very folder: the same after a move, another after a copy or a new clone in its place."""
    fd = os.open(git_dir, os.O_RDONLY)
    try:
        info = os.fstat(fd)
        birth = b""
        if sys.platform == "darwin":
            birth = repr(info.st_birthtime).encode()
        else:
            with suppress(OSError):
                birth = fcntl.ioctl(fd, _FS_IOC_GETVERSION, bytes(8))
    finally:
        os.close(fd)
    return sha256(b"%d %b" % (info.st_ino, birth if any(birth) else git_dir)).hexdigest()[:32]
