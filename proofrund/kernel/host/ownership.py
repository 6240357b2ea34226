"""Makes files and folders that lock nobody out, also when root or a second user makes them."""

import os
import stat
from contextlib import suppress


def user_id() -> int:
    return os.geteuid()


def group_id() -> int:
    return os.getegid()


def is_ours(path: bytes) -> bool:
    """True if this user owns it. Being able to write it, as root always is, is not enough."""
    with suppress(OSError):
        return os.stat(path).st_uid == os.geteuid()
    return False


def is_roots_visit(path: bytes) -> bool:
    """True if this is root, and another user owns the path or else the nearest folder above it."""
    if os.geteuid():
        return False
    while not os.path.exists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return not is_ours(path)


def hand_over(made: bytes | int, folder: bytes) -> None:
    """Gives what root made in another user's folder to that user. For anyone else it does nothing."""
    if os.geteuid() == 0:
        with suppress(OSError):
            if (owner := os.stat(folder)).st_uid:
                os.chown(made, owner.st_uid, owner.st_gid, follow_symlinks=isinstance(made, int))


def make_folders(path: bytes, mode: int = 0o700) -> None:
    """Works like `os.makedirs`, but those that root makes belong to the owner of the folder above."""
    if not path or os.path.isdir(path):
        return
    make_folders(parent := os.path.dirname(path), 0o777)
    with suppress(FileExistsError):  # by another process; if it is a file, the next step says so
        os.mkdir(path, mode)
        hand_over(path, parent)


def let_all_read(path: bytes) -> None:
    """Whatever the umask. The folders above still decide who gets this far."""
    with suppress(OSError):
        mode = os.stat(path).st_mode
        if mode != (wanted := mode | (0o055 if stat.S_ISDIR(mode) else 0o044)):
            os.chmod(path, stat.S_IMODE(wanted))


def make_shared_folder(path: bytes) -> None:
    """Makes a folder in which everyone who can write to its parent can make entries of their own."""
    parent = os.stat(os.path.dirname(path))
    with suppress(FileExistsError):
        os.mkdir(path)
        with suppress(OSError):  # a file system without owners, or an owner that a container does not map
            os.chown(path, parent.st_uid if os.geteuid() == 0 else -1, parent.st_gid)
        with suppress(OSError):
            os.chmod(path, stat.S_IMODE(parent.st_mode))
