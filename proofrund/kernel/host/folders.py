"""Works on folders where portable calls are too slow, unsafe or lacking."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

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


def real_path(folder: bytes) -> bytes:
    """Resolves symlinks. It asks Linux for the whole path, since `realpath` makes a call for each level."""
    with suppress(OSError, AttributeError):
        fd = os.open(folder, os.O_PATH)
        try:
            return os.readlink(b"/proc/self/fd/%d" % fd)
        finally:
            os.close(fd)
    return os.path.realpath(folder)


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
