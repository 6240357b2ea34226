"""Reads and writes whole files."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from proofrund.kernel.host import ownership

MISSING = (FileNotFoundError, NotADirectoryError)
_PIECE_BYTES = 1 << 20


def contents(path: bytes) -> bytes | None:
    """Returns a regular file's bytes, or None if there is no regular file at `path`."""
    if not (file := open_regular(path)):
        return None
    with file:
        return file.read()


def in_pieces(path: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields a regular file's size with each piece of it. Anything else is one empty piece.

    For a small file it makes half as many system calls as `contents`.
    """
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except MISSING:
        yield 0, b""
        return
    try:
        info = os.fstat(fd)
        size = left = info.st_size if stat.S_ISREG(info.st_mode) else 0
        if not size:
            yield 0, b""
        while left and (piece := os.read(fd, min(left, _PIECE_BYTES))):
            yield size, piece
            left -= len(piece)
    finally:
        os.close(fd)


def size_of(path: bytes) -> int:
    """Returns 0 for a file that cannot be found."""
    try:
        return os.stat(path).st_size
    except OSError:
        return 0


def open_regular(path: bytes) -> BinaryIO | None:
    """Opens a regular file for reading. Returns None for anything else, and does not block on a FIFO."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except MISSING:
        return None
    if stat.S_ISREG(os.fstat(fd).st_mode):
        return open(fd, "rb")
    os.close(fd)
    return None


def write_atomically(
    path: bytes, data: bytes, durable: bool = False, overwrite: bool = True, readable_by_all: bool = False
) -> None:
    """Writes a file so that readers see all of `data` or none of it. By default, the file is private."""
    import tempfile  # slow to import, and most commands write nothing

    folder = os.path.dirname(path)
    ownership.make_folders(folder)
    fd, temporary = tempfile.mkstemp(dir=folder, prefix=b".new-")
    try:
        with open(fd, "wb") as file:
            file.write(data)
            ownership.hand_over(fd, folder)
            if readable_by_all:
                os.fchmod(fd, 0o644)
            if durable:
                file.flush()
                os.fsync(fd)
        if overwrite:
            os.replace(temporary, path)
        else:
            os.link(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def sync_folder(folder: bytes) -> None:
    fd = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(fd)
    finally:
        os.close(fd)
