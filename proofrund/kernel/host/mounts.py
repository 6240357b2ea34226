"""Reads Linux's table of mounts, and recognises those with which a sandbox hides files and folders."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from proofrund.kernel.host.files import contents

_ESCAPE = re.compile(rb"\\([0-7]{3})")


class MountEntry(NamedTuple):
    point: bytes
    root: bytes
    """The folder of the file system that is mounted there."""
    file_system: str


def mount_table() -> Iterator[MountEntry]:
    """Yields the latest mount first, since it hides an earlier one at the same point."""
    with suppress(OSError):
        for line in reversed((contents(b"/proc/self/mountinfo") or b"").split(b"\n")[:-1]):
            fields = line.split(b" ")
            point = _ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), fields[4])
            yield MountEntry(point, fields[3], os.fsdecode(fields[fields.index(b"-", 6) + 1]))


def is_memory_mount(folder: bytes) -> bool:
    """True if a tmpfs is mounted exactly here, which is how bubblewrap hides a folder."""
    mount = _mount_at(os.path.realpath(folder))
    # A folder that is only bound from a tmpfs has a root other than "/", and outlives the mount.
    return mount is not None and mount.root == b"/" and mount.file_system == "tmpfs"


def may_be_mask(info: os.stat_result) -> bool:
    """True for a device, pipe or socket, and for an empty file that nobody may read."""
    if stat.S_ISREG(info.st_mode):
        return not (info.st_size or info.st_mode & 0o444)
    return not (stat.S_ISDIR(info.st_mode) or stat.S_ISLNK(info.st_mode))


def is_mask(path: bytes, info: os.stat_result) -> bool:
    """True if such a stand-in is mounted over the file. One that took the file's place on disk is no mask."""
    return may_be_mask(info) and bool(_mount_at(os.path.realpath(path)))


def _mount_at(path: bytes) -> MountEntry | None:
    """Returns the topmost mount at this real path."""
    return next((mount for mount in mount_table() if mount.point == path), None)
