"""Makes files and folders that lock nobody out, also when root or a second user makes them."""

import os
import stat
from contextlib import suppress


def user_id() -> int:
    return os.geteuid()


def is_ours(path: bytes) -> bool:
    """True if this user owns it. Being able to write it, as root always is, is not enough."""
    with suppress(OSError):
        return os.stat(path).st_uid == os.geteuid()
    return False


def make_shared_folder(path: bytes) -> None:
    """Makes a folder in which everyone who can write to its parent can make folders of their own."""
    parent = os.stat(os.path.dirname(path))
    with suppress(FileExistsError):
        os.mkdir(path)
        with suppress(PermissionError):
            os.chown(path, parent.st_uid if os.geteuid() == 0 else -1, parent.st_gid)
        os.chmod(path, stat.S_IMODE(parent.st_mode))
