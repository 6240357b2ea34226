"""Compares the stamps of many files at once, since `os.lstat` spends a third of its time on its result.

The C library writes each file's `struct stat` into one buffer, and each field is then compared as a column.
Only "all are the same" is believed. After any other outcome, which includes a struct with an unexpected
layout, the folders are checked file by file.
"""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import compress, repeat
from typing import Literal, NamedTuple

from proofrund.kernel.fingerprint.tree import LEAF_SIZE
from proofrund.kernel.host.files.readings import TRUSTED_SIZE, Reading, all_hold

PackedFolder = tuple[bytes, bytes, bytes]
"""A folder's absolute path, its names with slashes between them, and their readings, each padded to a row."""

MAX_ENTRIES = 1024
_FEW_ENTRIES = 200
_STAT_ROW = 256
"""More bytes than `struct stat` takes anywhere."""
_PADDING = bytes(-TRUSTED_SIZE % 8)
_READING_ROW = TRUSTED_SIZE + len(_PADDING)
_NO_LEAF = bytes(LEAF_SIZE)


class _Offsets(NamedTuple):
    inode: int
    size: int
    mode: int
    mtime: int
    ctime: int


class _Platform(NamedTuple):
    function: str
    no_follow: int
    """The value of AT_SYMLINK_NOFOLLOW."""
    offsets: _Offsets


_IN_READING = _Offsets(*(LEAF_SIZE + offset for offset in (0, 8, 16, 20, 28)))
_PLATFORMS = {
    ("linux", "x86_64"): _Platform("fstatat", 0x100, _Offsets(8, 48, 24, 88, 104)),
    ("linux", "aarch64"): _Platform("fstatat", 0x100, _Offsets(8, 48, 16, 88, 104)),
    ("darwin", "arm64"): _Platform("fstatat", 0x20, _Offsets(8, 96, 4, 48, 64)),
    ("darwin", "x86_64"): _Platform("fstatat$INODE64", 0x20, _Offsets(8, 96, 4, 48, 64)),
}
_PLATFORM = _PLATFORMS.get((sys.platform, os.uname().machine)) if sys.maxsize > 2**32 else None
_idle: list["_Buffer"] = []


def pack(path: bytes, readings: Mapping[bytes, Reading], listed: bytes) -> PackedFolder:
    """Returns the folder in a form that is quick to send and to compare. `listed` is its own stamp."""
    entries = {b".": _NO_LEAF + listed, **readings}
    return path, b"/".join(entries), _PADDING.join(entries.values()) + _PADDING


def changed_in(folders: Sequence[PackedFolder]) -> list[int]:
    """Returns the positions of the folders whose stamp, or that of one of whose files, may have changed."""
    # Only a trusted reading fills its row exactly.
    is_trusted = [len(rows) == (names.count(b"/") + 1) * _READING_ROW for _, names, rows in folders]
    all_same = hold_together(list(compress(folders, is_trusted)))
    return [at for at, each in enumerate(folders) if not (is_trusted[at] and (all_same or _holds(*each)))]


def hold_together(folders: Sequence[PackedFolder]) -> bool:
    """True if every entry has its reading's stamp. False may also mean that this way cannot tell."""
    rows = b"".join([rows for _, _, rows in folders])
    count = len(rows) // _READING_ROW
    if not _PLATFORM or count > MAX_ENTRIES or (count < _FEW_ENTRIES and not _idle):
        return False
    with suppress(AttributeError, ImportError, OSError):  # Old C libraries lack the function.
        try:
            buffer = _idle.pop()
        except IndexError:
            buffer = _Buffer(_PLATFORM)
        try:
            return buffer.fill(folders) == count and buffer.has_stamps(rows, count)
        finally:
            _idle.append(buffer)
    return False


def _holds(path: bytes, names: bytes, rows: bytes) -> bool:
    readings = (rows[start : start + TRUSTED_SIZE] for start in range(0, len(rows), _READING_ROW))
    return all_hold(path, dict(zip(names.split(b"/"), readings, strict=True)))


class _Buffer:
    """A row of `struct stat` for each entry. Only one thread may use it at a time."""

    def __init__(self, platform: _Platform) -> None:
        import ctypes  # small sweeps do without it

        self._stat = getattr(ctypes.CDLL(None), platform.function)
        self._flags, self._offsets = repeat(platform.no_follow), platform.offsets
        memory = ctypes.create_string_buffer((MAX_ENTRIES + 1) * _STAT_ROW)
        self._bytes = memoryview(memory).cast("B")
        self._rows = [ctypes.byref(memory, row * _STAT_ROW) for row in range(MAX_ENTRIES)]

    def fill(self, folders: Sequence[PackedFolder]) -> int | None:
        """Returns the number of entries, or None if stat failed for one."""
        end = 0
        for path, joined, _ in folders:
            names = joined.split(b"/")
            start, end = end, end + len(names)
            fd = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
            try:
                if any(map(self._stat, repeat(fd), names, self._rows[start:end], self._flags)):
                    return None
            finally:
                os.close(fd)
        return end

    def has_stamps(self, rows: bytes, count: int) -> bool:
        readings = memoryview(rows + bytes(_READING_ROW))

        def now(offset: int, kind: Literal["Q", "H"] = "Q") -> int:
            return _column(self._bytes[offset : offset + count * _STAT_ROW].cast(kind), count)

        def then(offset: int, kind: Literal["Q", "H"] = "Q") -> int:
            return _column(readings[offset : offset + len(rows)].cast(kind), count)

        def nanoseconds(offset: int) -> int:
            """One multiplication converts every row, since each result fits in its own 64 bits."""
            return now(offset) * 10**9 + now(offset + 8)

        at, known = self._offsets, _IN_READING
        return (
            nanoseconds(at.ctime) == then(known.ctime)
            and nanoseconds(at.mtime) == then(known.mtime)
            and now(at.inode) == then(known.inode)
            and now(at.size) == then(known.size)
            and now(at.mode, "H") == then(known.mode, "H")
            and not then(known.mode + 2, "H")  # A mode has 16 bits, where a stamp has room for 32.
        )


def _column(table: memoryview, rows: int) -> int:
    """Returns the first item of each row, side by side in one number."""
    return int.from_bytes(table[:: len(table) // rows].tobytes(), "little") if rows else 0
