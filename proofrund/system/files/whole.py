"""Reading and writing a file in one piece."""

import os
import stat
import tempfile
from contextlib import suppress

MISSING = (FileNotFoundError, NotADirectoryError)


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
