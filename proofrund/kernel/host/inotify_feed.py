"""Reports file changes through inotify.

This feed is exact, because the kernel queues an event before the write that caused it returns.
"""

import errno
import os
import select
import stat
from contextlib import suppress

from inotify_simple import INotify, flags

from proofrund.kernel.fingerprint.events import Event, Happened
from proofrund.kernel.fingerprint.feeds.base import Feed, FeedUnavailableError
from proofrund.kernel.host.file_systems import file_system
from proofrund.kernel.host.wakeup_pipe import WakeupPipe

_HAPPENED = {
    int(flags.MODIFY): Happened.WRITING,
    int(flags.CLOSE_WRITE): Happened.CLOSED,
    int(flags.CREATE): Happened.CREATED,
    int(flags.MOVED_TO): Happened.MOVED_IN,
    int(flags.MOVED_FROM): Happened.GONE,
    int(flags.DELETE): Happened.GONE,
    int(flags.ATTRIB): Happened.TOUCHED,
}
_CHANGES = sum(_HAPPENED)
_SELF_GONE = int(flags.DELETE_SELF | flags.MOVE_SELF)
_LOST = int(flags.Q_OVERFLOW | flags.UNMOUNT)
_WATCH_ENDED = int(flags.IGNORED)
_WATCH = _CHANGES | _SELF_GONE | int(flags.DONT_FOLLOW | flags.EXCL_UNLINK)
_WAKE = int(flags.MOVED_TO | flags.DELETE | flags.CLOSE_WRITE | flags.MASK_ADD)

# On other file systems (NFS, SMB, FUSE, 9p, virtiofs), another machine can write without causing an event.
_LOCAL_FILE_SYSTEMS = {
    *("bcachefs", "btrfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "jfs", "nilfs2", "ntfs3"),
    *("overlay", "ramfs", "reiserfs", "rootfs", "tmpfs", "vfat", "xfs", "zfs"),
}


class InotifyFeed(Feed):
    name = "inotify"
    exact = reports_saves = True

    def __init__(self, root: bytes, local_only: bool = True) -> None:
        self._local_only = local_only
        self._root = root + b"/"
        self._local_devices: set[int] = set()
        self._watches: dict[bytes, int] = {}
        # One watched inode may have several paths. Each maps to whether it is a folder.
        self._paths: dict[int, dict[bytes, bool]] = {}
        try:
            self._inotify = INotify()
        except OSError as error:
            raise FeedUnavailableError(f"no inotify instance: {error.strerror}") from None
        self._wakeup = WakeupPipe()
        self._pending = select.poll()
        self._pending.register(self._inotify, select.POLLIN)

    def watch(self, path: bytes, info: os.stat_result) -> bool:
        if self._local_only and info.st_dev not in self._local_devices:
            if (kind := file_system(self._root + path)) not in _LOCAL_FILE_SYSTEMS:
                raise FeedUnavailableError(f"inotify cannot vouch for a {kind} file system")
            self._local_devices.add(info.st_dev)
        try:
            watch = self._inotify.add_watch(self._root + path, _WATCH)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.ENOMEM):
                raise FeedUnavailableError("fs.inotify.max_user_watches is used up") from None
            return False  # it is gone or unreadable, which the scan will find out
        if self._watches.get(path) == watch:
            return False
        self.unwatch(path)
        self._watches[path] = watch
        is_new = watch not in self._paths
        self._paths.setdefault(watch, {})[path] = stat.S_ISDIR(info.st_mode)
        return is_new

    def unwatch(self, path: bytes) -> None:
        if (watch := self._watches.pop(path, None)) is None:
            return
        del self._paths[watch][path]
        if not self._paths[watch]:
            del self._paths[watch]
            with suppress(OSError):
                self._inotify.rm_watch(watch)

    def wake_on(self, folder: bytes) -> None:
        with suppress(OSError):
            self._inotify.add_watch(folder, _WAKE)

    def drain(self) -> list[Event]:
        if not self._pending.poll(0):
            return []
        events = []
        for watch, mask, _, name in self._inotify.read(timeout=0):
            paths = self._paths.get(watch, {})
            if mask & _LOST or (mask & _SELF_GONE and b"" in paths):
                events.append(Event(Happened.LOST, b""))
            elif mask & _WATCH_ENDED:
                for path in list(paths):
                    self.unwatch(path)
            elif changes := mask & _CHANGES:
                happened = _HAPPENED[changes & -changes]  # the lowest bit: a write wins
                for path, is_folder in paths.items():
                    if name:
                        prefix = path + b"/" if path else b""
                        events.append(Event(happened, prefix + os.fsencode(name)))
                    elif not is_folder:
                        events.append(Event(happened, path))
        return events

    def wait(self, closely: bool) -> bool:
        ready = select.poll()
        with suppress(ValueError):  # closed meanwhile
            ready.register(self._inotify, select.POLLIN)
            ready.register(self._wakeup, select.POLLIN)
            ready.poll()
        self._wakeup.clear()
        return True

    def interrupt(self) -> None:
        self._wakeup.wake()

    def close(self) -> None:
        self._inotify.close()
        self.interrupt()
