"""Recognises the mounts with which a sandbox hides files and folders."""

import os
import re
import stat
from contextlib import suppress

from proofrund.kernel.host.files import contents

_ESCAPE = re.compile(rb"\\([0-7]{3})")


def is_memory_mount(folder: bytes) -> bool:
    """True if a tmpfs is mounted exactly here, which is how bubblewrap hides a folder."""
    mount = _mount_at(os.path.realpath(folder))
    # A folder that is only bound from a tmpfs has a root other than "/", and outlives the mount.
    return bool(mount) and mount[3] == b"/" and mount[mount.index(b"-", 6) + 1] == b"tmpfs"


def may_be_mask(info: os.stat_result) -> bool:
    """True for a device, pipe or socket, and for an empty file that nobody may read."""
    if stat.S_ISREG(info.st_mode):
        return not (info.st_size or info.st_mode & 0o444)
    return not (stat.S_ISDIR(info.st_mode) or stat.S_ISLNK(info.st_mode))


def is_mask(path: bytes, info: os.stat_result) -> bool:
    """True if such a stand-in is mounted over the file. One that took the file's place on disk is no mask."""
    return may_be_mask(info) and bool(_mount_at(os.path.realpath(path)))


def _mount_at(path: bytes) -> list[bytes]:
    """Returns the fields of the topmost mount at this real path, or none."""
    with suppress(OSError):
        for line in reversed((contents(b"/proc/self/mountinfo") or b"").split(b"\n")[:-1]):
            fields = line.split(b" ")
            if _ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), fields[4]) == path:
                return fields
    return []
