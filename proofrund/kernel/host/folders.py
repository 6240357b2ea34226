"""Works on folders where portable calls are too slow, unsafe or lacking."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

from proofrund.kernel.host.spelling import as_on_disk

_FS_IOC_GETVERSION = 0x80087601


def folder_identity(folder: bytes) -> str:
    """Returns an id for the folder. A move keeps it; a copy or a new clone in its place does not."""
    fd = os.open(folder, os.O_RDONLY)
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
    return sha256(b"%d %b" % (info.st_ino, birth if any(birth) else folder)).hexdigest()[:32]


def file_behind(fd: int) -> bytes | None:
    """Returns the path of the regular file that a descriptor is open on, if it still has one."""
    with suppress(OSError):
        if sys.platform == "darwin":
            path = fcntl.fcntl(fd, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0]
        else:
            path = os.readlink(b"/proc/self/fd/%d" % fd)
        if os.path.isfile(path):
            return path
    return None


def real_path(path: bytes) -> bytes:
    """Resolves symlinks, and spells each name as the disk does."""
    if sys.platform == "linux":  # one call for the whole path, where `realpath` makes one for each level
        with suppress(OSError):
            fd = os.open(path, os.O_PATH)
            try:
                if (real := os.readlink(b"/proc/self/fd/%d" % fd)).startswith(b"/"):
                    return as_on_disk(real)
            finally:
                os.close(fd)
    return as_on_disk(os.path.realpath(path))


def stat_entries(folder: bytes) -> Iterator[tuple[bytes, os.stat_result]]:
    """Yields each entry's name and `lstat`, without looking the folder up again for each."""
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(folder):
            try:
                yield name, os.lstat(name, dir_fd=fd)
            except FileNotFoundError:
                continue
    finally:
        os.close(fd)


def remove_from(folder: bytes, file: bytes, subfolder: bytes) -> None:
    """Removes a file, then a subfolder. It follows no symlink that a sandboxed process swaps in meanwhile."""
    import shutil  # A status does not need it.

    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        os.unlink(file, dir_fd=fd)
        shutil.rmtree(os.fsdecode(subfolder), ignore_errors=True, dir_fd=fd)
    finally:
        os.close(fd)
