"""Finds the type of the file system that holds a path, and what can be relied on there."""

import os
import sys

from proofrund.kernel.host.mounts import mount_table

_WITH_FOLDER_STAMPS = {
    *("apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "jfs", "nilfs2"),
    *("overlay", "ramfs", "reiserfs", "rootfs", "tmpfs", "xfs", "zfs"),
}
_STATFS_SIZE, _STATFS_TYPE_NAME = 4096, slice(72, 88)  # Room for macOS's struct statfs, and its f_fstypename.


def stamps_folders(path: bytes) -> bool:
    """True if a folder's stamp changes there as soon as an entry does. Network and FAT mounts fail this."""
    return file_system(path) in _WITH_FOLDER_STAMPS


def file_system(path: bytes) -> str:
    return _from_statfs(path) if sys.platform == "darwin" else _from_mount_table(path)


def _from_mount_table(path: bytes) -> str:
    around = (mount for mount in mount_table() if (path + b"/").startswith(mount.point.rstrip(b"/") + b"/"))
    nearest = max(around, key=lambda mount: len(mount.point), default=None)
    return nearest.file_system if nearest else "unknown"


def _from_statfs(path: bytes) -> str:
    import ctypes

    libc, found = ctypes.CDLL(None), ctypes.create_string_buffer(_STATFS_SIZE)
    statfs = getattr(libc, "statfs$INODE64", None) or getattr(libc, "statfs", None)  # Intel has the suffix.
    if not statfs or statfs(path, found):
        return "unknown"
    return os.fsdecode(found.raw[_STATFS_TYPE_NAME].partition(b"\0")[0])
