"""Hashes files, and decides from `stat` alone whether an earlier hash is still valid.

A file's stamp is its inode, size, mode, mtime and ctime. A hash is reused while the stamp stays the same.
Two writes within one tick of the file system's clock can leave the same stamp, so a stamp is trusted only
if that tick was over before the file was read.
"""

import os
import stat
import struct
import time
from collections.abc import Mapping
from hashlib import sha256

from proofrund.kernel.fingerprint.tree import EXECUTABLE, FILE, FOLDER, LEAF_SIZE, SYMLINK, UNREADABLE_FILE
from proofrund.kernel.host.files.whole import MISSING

Reading = bytes
"""A file's leaf (its kind and hash), its stamp when it was read, and a mark if that stamp is untrusted.

It is one flat value to save memory, because there is one for each file.
"""

_STAMP = struct.Struct("<QqIQQ")
TRUSTED_SIZE = LEAF_SIZE + _STAMP.size
"""The size of a reading whose stamp is trusted. No other reading has this size."""
_64_BITS = 2**64 - 1
_UNTRUSTED = b"?"
_CHUNK = 1 << 20
_SECOND = 10**9


def stamp(info: os.stat_result) -> bytes:
    return _STAMP.pack(
        info.st_ino, info.st_size, info.st_mode, info.st_mtime_ns & _64_BITS, info.st_ctime_ns & _64_BITS
    )


def all_hold(folder: bytes, readings: Mapping[bytes, Reading], listed: bytes | None = None) -> bool:
    """True if each file in `folder` still has its reading's trusted stamp.

    If `listed` is given, the folder itself must also still have that stamp.
    """
    lstat, pack = os.lstat, _STAMP.pack
    try:
        fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            if listed and stamp(os.fstat(fd)) != listed:
                return False
            for name, reading in readings.items():
                now = lstat(name, dir_fd=fd)
                if reading[LEAF_SIZE:] != pack(
                    now.st_ino, now.st_size, now.st_mode, now.st_mtime_ns, now.st_ctime_ns
                ):
                    return False
        finally:
            os.close(fd)
    except (OSError, struct.error):
        return False
    return True


def list_folder(path: bytes) -> tuple[set[bytes], bytes | None]:
    """Returns the names in a folder and its stamp, or no stamp if another change could go unnoticed."""
    fd = os.open(path, os.O_RDONLY | os.O_DIRECTORY)  # Both must come from one folder, even if it moves.
    try:
        listed, names = trusted_stamp_at(fd), os.listdir(fd)
    finally:
        os.close(fd)
    return set(os.fsencode("/".join(names)).split(b"/") if names else ()), listed


def stamp_at(path: bytes) -> bytes | None:
    try:
        return stamp(os.stat(path))
    except OSError:
        return None


def trusted_stamp_at(path: bytes | int) -> bytes | None:
    """Returns the file's stamp, or None if it changed so recently that another write could go unnoticed."""
    now_ns, info = time.time_ns(), os.stat(path)
    return stamp(info) if tick_end_ns(info) < now_ns else None


def stamp_of(reading: Reading) -> bytes:
    return reading[LEAF_SIZE:TRUSTED_SIZE]


def differ_only_in_ctime(one: bytes, other: bytes) -> bool:
    return one[:-8] == other[:-8]


def distrusted(reading: Reading) -> Reading:
    """Returns the reading marked as untrusted, so that the file will be hashed again."""
    return reading[:TRUSTED_SIZE] + _UNTRUSTED


def without_stamp(leaf: bytes) -> Reading:
    """Returns a reading that no file's stamp matches, for a leaf that was not read from disk."""
    return leaf + bytes(_STAMP.size) + _UNTRUSTED


def tick_end_ns(info: os.stat_result) -> int:
    """Returns the time until which another write could get the same ctime.

    A ctime in whole seconds suggests a file system with coarse timestamps, so the tick is longer.
    """
    return info.st_ctime_ns + (_SECOND // 20 if info.st_ctime_ns % _SECOND else 2 * _SECOND + _SECOND // 20)


def read(path: bytes, info: os.stat_result, follow: bool = False) -> Reading | None:
    """Hashes a regular file or a symlink's text. Returns None if it is gone. Take `info` before calling."""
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
    """Returns the reading of `path`, following symlinks. It costs one `stat` while `known` is still valid."""
    try:
        info = os.stat(path)
    except MISSING:
        return None
    except OSError:
        return UNREADABLE_FILE
    if not stat.S_ISREG(info.st_mode):
        return FOLDER + info.st_ino.to_bytes(32)
    return known if known and known[LEAF_SIZE:] == stamp(info) else read(path, info, follow=True)


def read_link(path: bytes) -> Reading | None:
    """Returns a reading of a symlink's text, with no stamp, or None if `path` is not a symlink."""
    try:
        return SYMLINK + sha256(os.readlink(path)).digest()
    except OSError:
        return None


def same_version(one: Reading | None, other: Reading | None) -> bool:
    """True if the readings have the same leaf and stamp, trusted or not."""
    return one is other or (one or b"")[:TRUSTED_SIZE] == (other or b"")[:TRUSTED_SIZE]
