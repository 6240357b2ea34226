"""Hashing files, and knowing when a hash still holds."""

import os
import stat
import struct
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Generic, TypeVar

from proofrund.core.tree import EXECUTABLE, FILE, FOLDER, LEAF_SIZE, SYMLINK, UNREADABLE_FILE

T = TypeVar("T")

Reading = bytes
"""A leaf, then the stamp it was read under, then a mark if that stamp cannot be trusted.

One flat value, because there is one for each file.
"""

MISSING = (FileNotFoundError, NotADirectoryError)

_STAMP = struct.Struct("<QqIQQ")
CTIME_AT = LEAF_SIZE + _STAMP.size - 8
_64_BITS = 2**64 - 1
_UNTRUSTED = b"?"
_CHUNK = 1 << 20
_SECOND = 10**9


def stamp(info: os.stat_result) -> bytes:
    return _STAMP.pack(
        info.st_ino, info.st_size, info.st_mode, info.st_mtime_ns & _64_BITS, info.st_ctime_ns & _64_BITS
    )


def stamp_at(path: bytes) -> bytes | None:
    try:
        return stamp(os.stat(path))
    except OSError:
        return None


def trusted_stamp_at(path: bytes) -> bytes | None:
    now_ns, info = time.time_ns(), os.stat(path)
    return stamp(info) if tick_end_ns(info) < now_ns else None


def stamp_of(reading: Reading) -> bytes:
    return reading[LEAF_SIZE : LEAF_SIZE + _STAMP.size]


def differ_only_in_ctime(one: bytes, other: bytes) -> bool:
    return one[:-8] == other[:-8]


def distrusted(reading: Reading) -> Reading:
    return reading[: LEAF_SIZE + _STAMP.size] + _UNTRUSTED


def tick_end_ns(info: os.stat_result) -> int:
    """Until when another write could get the same ctime. Whole seconds betray a coarse file system."""
    return info.st_ctime_ns + (_SECOND // 20 if info.st_ctime_ns % _SECOND else 2 * _SECOND + _SECOND // 20)


def read(path: bytes, info: os.stat_result, follow: bool = False) -> Reading | None:
    """Hash a regular file or a symlink's text; None if it has gone. `info` was taken before."""
    started_ns = time.time_ns()
    try:
        if stat.S_ISLNK(info.st_mode):
            leaf = SYMLINK + sha256(os.readlink(path)).digest()
        else:
            leaf = _hash_file(path, 0 if follow else os.O_NOFOLLOW)
    except MISSING:
        return None
    except OSError:
        leaf = UNREADABLE_FILE
    trusted = leaf != UNREADABLE_FILE and tick_end_ns(info) < started_ns
    return leaf + stamp(info) + (b"" if trusted else _UNTRUSTED)


def _hash_file(path: bytes, flags: int) -> bytes:
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY | flags)
    try:
        info = os.fstat(fd)
        if not stat.S_ISREG(info.st_mode):
            return UNREADABLE_FILE
        digest, left = sha256(), info.st_size  # a file that keeps growing must not keep us reading
        while left > 0 and (chunk := os.read(fd, min(left, _CHUNK))):
            digest.update(chunk)
            left -= len(chunk)
        return (EXECUTABLE if info.st_mode & stat.S_IXUSR else FILE) + digest.digest()
    finally:
        os.close(fd)


def reread(path: bytes, known: Reading | None) -> Reading | None:
    """The reading of whatever `path` leads to, at the cost of one stat while `known` holds."""
    try:
        info = os.stat(path)
    except MISSING:
        return None
    except OSError:
        return UNREADABLE_FILE
    if not stat.S_ISREG(info.st_mode):
        return FOLDER + info.st_ino.to_bytes(32)
    return known if known and known[LEAF_SIZE:] == stamp(info) else read(path, info, follow=True)


def same_version(one: Reading | None, other: Reading | None) -> bool:
    size = LEAF_SIZE + _STAMP.size
    return one is other or (one or b"")[:size] == (other or b"")[:size]


class Derived(Generic[T]):
    """A value that is worked out again only when one of the files it depends on has changed.

    `depends_on` is given the last value, if any, since a value may name further files.
    """

    value: T

    def __init__(self, work_out: Callable[[], T], depends_on: Callable[[T | None], Iterable[bytes]]) -> None:
        self._work_out = work_out
        self._depends_on = depends_on
        self._readings: dict[bytes, Reading | None] | None = None

    def refresh(self) -> bool:
        """Whether it had to be worked out again."""
        if self._readings is not None and self._holds(self._readings):
            return False
        known, self._readings = self._readings or {}, None
        paths = set(self._depends_on(getattr(self, "value", None)))
        while True:
            # Read first: a change that comes while the value is being worked out then shows next time.
            readings = {path: reread(path, known.get(path)) for path in paths}
            self.value = self._work_out()
            if (needed := set(self._depends_on(self.value))) <= paths:
                self._readings = {path: readings[path] for path in needed}
                return True
            paths |= needed

    def _holds(self, readings: dict[bytes, Reading | None]) -> bool:
        for path, known in readings.items():
            if known is None and not os.access(path, os.F_OK):  # most are missing, and raising is slow
                continue
            if (reading := reread(path, known)) is not known:
                if not same_version(reading, known):
                    return False
                readings[path] = reading
        return True


def contents(path: bytes) -> bytes | None:
    """A regular file's bytes; None if there is none."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            return file.read() if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else None
    except (*MISSING, IsADirectoryError):
        return None


def write_atomically(path: bytes, data: bytes, durable: bool = False, overwrite: bool = True) -> None:
    """Readers see all of `data` or none of it. Only the user can read the file."""
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    fd, temporary = tempfile.mkstemp(dir=folder, prefix=b".new-")
    try:
        with open(fd, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(fd)
        (os.replace if overwrite else os.link)(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def sync_folder(folder: bytes) -> None:
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
