"""Reads and writes the log file, in the git directory, and its head note, in the user's state folder."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import BinaryIO, NamedTuple

from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files import contents, stamp, sync_folder, tick_end_ns, write_atomically
from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.host.folders import folder_identity
from proofrund.kernel.log.folders import LOG, LogFolder, make

_CHUNK = 1 << 18


class OpenLog(NamedTuple):
    file: BinaryIO
    note: bytes | None
    started: bool
    """True if this git directory ever had a log. If not, any note is from an earlier clone at this path."""

    def stamp(self) -> bytes | None:
        """Returns the file's stat stamp, or None if a further write might leave the stamp unchanged."""
        if isinstance(self.file, io.BytesIO):
            return None
        now_ns, info = time.time_ns(), os.fstat(self.file.fileno())
        return stamp(info) if info.st_mtime_ns < info.st_ctime_ns or tick_end_ns(info) < now_ns else None

    def chunks(self, start: int = 0) -> Iterator[bytes]:
        """Yields chunks of whole lines. An unfinished last line was left by a crash, and is skipped."""
        self.file.seek(start)
        while chunk := self.file.read(_CHUNK):
            chunk += self.file.readline()
            if not chunk.endswith(b"\n"):
                yield chunk[: chunk.rfind(b"\n") + 1]
                return
            yield chunk

    def line_at(self, start: int) -> bytes:
        self.file.seek(start)
        return self.file.readline().removesuffix(b"\n")

    def last_lines(self, count: int, end: int) -> list[bytes]:
        span = _CHUNK
        while True:
            start = self.file.seek(max(0, end - span))
            lines = self.file.read(end - start).split(b"\n")[:-1]
            if len(lines) > count or not start:
                return lines[-count:]
            span *= 4


class LogFile:
    def __init__(self, folder: LogFolder, git_dir: bytes) -> None:
        self.folder, self.name, self.note_path = folder.path, folder.name, folder.note_path
        self.path = self.folder + LOG
        self._started = self.folder + b"/started"
        self._place, self._git_dir = folder, git_dir

    @cached_property
    def repository(self) -> str:
        """Identifies the worktree's git directory, to which a spooled receipt is bound."""
        return folder_identity(self._git_dir)

    @contextmanager
    def opened(self) -> Iterator[OpenLog]:
        """Opens the log with its note. It reads in the reverse order of writing, so it needs no lock."""
        started = os.path.lexists(self._started)
        note = contents(self.note_path)
        file = open_regular(self.path)
        with file or io.BytesIO() as log:
            yield OpenLog(log, note and note.removesuffix(b"\n"), started or file is not None)

    def was_started(self) -> bool:
        return os.path.lexists(self._started) or os.path.lexists(self.path)

    def is_writable(self) -> bool:
        try:
            self._open_lock().close()  # os.access would miss Landlock restrictions.
        except OSError:
            return False
        return True

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks out other writers, both processes and threads."""
        with self._open_lock() as lock:
            locks.lock(lock.fileno())
            yield

    def append(self, lines: bytes, at: int) -> tuple[bytes, bytes | None]:
        """Writes lines at the offset `at`, and returns the file's stamps before and after.

        Anything beyond `at` is an unfinished line left by a crash, and is discarded.
        """
        for path in (self.folder, self.path):  # the first release kept both private
            ownership.let_all_read(path)
        with open(self.path, "r+b") as log:
            before = stamp(os.fstat(log.fileno()))
            log.truncate(at)
            log.seek(at)
            log.write(lines)
            log.flush()
            _set_mtime_back(log.fileno())
            after = OpenLog(log, None, True).stamp()
            os.fsync(log)
        return before, after

    def start(self, lines: bytes, set_aside_as: str | None) -> None:
        """Writes a new log. The old one is kept under the name `set_aside_as`, if that is given."""
        if set_aside_as:
            os.link(self.path, self.folder + b"/" + set_aside_as.encode(), follow_symlinks=False)
        write_atomically(self.path, lines, durable=True, readable_by_all=True)
        _set_mtime_back(self.path)
        ownership.let_all_read(self.folder)
        write_atomically(self._started, b"")
        sync_folder(self.folder)

    def write_note(self, line: bytes) -> None:
        with suppress(OSError):  # With a read-only home, the log just gets ahead of its note.
            write_atomically(self.note_path, line + b"\n", durable=True)

    def _open_lock(self) -> BinaryIO:
        make(self._place, self._git_dir)
        return open(self.folder + b"/lock", "ab")


def _set_mtime_back(log: int | bytes) -> None:
    """Moves the mtime back by 1 ns, so that even a write in the same clock tick changes the stamp."""
    with suppress(OSError):
        info = os.stat(log)
        os.utime(log, ns=(info.st_atime_ns, info.st_mtime_ns - 1))
