"""Takes advisory file locks. They exclude threads as well as processes, and end with their descriptor."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager


def lock(fd: int, shared: bool = False) -> None:
    fcntl.flock(fd, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)


def try_lock(fd: int, shared: bool = False) -> bool:
    """Takes the lock if it is free, and returns whether it was."""
    try:
        fcntl.flock(fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked_folder(folder: bytes, shared: bool = False) -> Iterator[None]:
    fd = os.open(folder, os.O_RDONLY)
    try:
        lock(fd, shared)
        yield
    finally:
        os.close(fd)


@contextmanager
def claimed_folder(folder: bytes) -> Iterator[bool]:
    """Tries to lock a folder that others may be using or removing. Yields whether that succeeded."""
    fd = None
    try:
        try:
            fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            ours = try_lock(fd) and os.path.samestat(os.fstat(fd), os.stat(folder))
        except FileNotFoundError:
            ours = False
        yield ours
    finally:
        if fd is not None:
            os.close(fd)
