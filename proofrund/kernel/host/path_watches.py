"""Two uses of inotify for files that the change feed does not cover. Importing this needs Linux."""

import os
import select
import threading
from collections.abc import Iterator

from inotify_simple import Event, INotify, flags

from proofrund.kernel.host.wakeup_pipe import WakeupPipe

_LOST = int(flags.Q_OVERFLOW | flags.UNMOUNT)
_USE = int(flags.OPEN | flags.CREATE | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF)
_CHANGE = int(
    flags.MODIFY
    | flags.CLOSE_WRITE
    | flags.ATTRIB
    | flags.CREATE
    | flags.DELETE
    | flags.MOVED_FROM
    | flags.MOVED_TO
)
_REAL_FOLDER = int(flags.ONLYDIR | flags.DONT_FOLLOW)
_BATCH_SECONDS = 0.01


class _Watches:
    def __init__(self) -> None:
        self._inotify = INotify()
        self._paths: dict[int, set[bytes]] = {}
        self._ready = select.poll()
        self._ready.register(self._inotify, select.POLLIN)

    def _watch(self, path: bytes, mask: int) -> None:
        self._paths.setdefault(self._inotify.add_watch(path, mask), set()).add(path)

    def _paths_of(self, event: Event) -> Iterator[bytes]:
        for path in self._paths.get(event.wd, ()):
            yield path + b"/" + os.fsencode(event.name) if event.name else path

    def close(self) -> None:
        """Closes in the background, since the kernel takes many milliseconds over it."""
        threading.Thread(target=self._inotify.close, daemon=True).start()


class OpenWatch(_Watches):
    """Notes which files any process opens or makes, from `start` until `stop`."""

    def __init__(self) -> None:
        super().__init__()
        self.opened: set[bytes] = set()
        self.listed: set[bytes] = set()
        """The folders that were opened."""
        self.made: set[bytes] = set()
        """Files and folders that were created or moved in. Nobody watched inside such a folder."""
        self.lost_events = False
        self._stopping = threading.Event()
        self._wakeup = WakeupPipe()
        self._ready.register(self._wakeup, select.POLLIN)
        self._reader = threading.Thread(target=self._read_until_stopped, daemon=True)

    def watch(self, path: bytes) -> None:
        """Covers a file, or the files directly in a folder."""
        self._watch(path, _USE)

    def start(self) -> None:
        self._inotify.read(timeout=0)  # our own walk
        self._reader.start()

    def stop(self) -> None:
        if self._stopping.is_set():
            return
        self._stopping.set()
        self._wakeup.wake()
        self._reader.join()
        self._read()
        self.close()

    def _read_until_stopped(self) -> None:
        while self._ready.poll() and not self._stopping.wait(_BATCH_SECONDS):
            self._read()

    def _read(self) -> None:
        for event in self._inotify.read(timeout=0):
            if event.mask & _LOST:
                self.lost_events = True
            elif event.mask & _USE & ~flags.OPEN:
                self.made.update(self._paths_of(event))
            elif event.mask & flags.OPEN:
                (self.listed if event.mask & flags.ISDIR else self.opened).update(self._paths_of(event))


class ChangeWatch(_Watches):
    """Reports changes to the entries of folders. The kernel queues each before the write returns."""

    def watch(self, folder: bytes) -> None:
        """Raises for a link, which could be pointed elsewhere unseen."""
        self._watch(folder, _CHANGE | _REAL_FOLDER)

    def watch_file(self, path: bytes) -> None:
        """Also reports what is done to the file under another name."""
        self._watch(path, _CHANGE | int(flags.DONT_FOLLOW))

    def changed(self) -> set[bytes] | None:
        """Returns the paths that changed since the last call, or None if events were lost."""
        if not self._ready.poll(0):
            return set()
        events = self._inotify.read(timeout=0)
        if any(event.mask & _LOST for event in events):
            return None
        return {path for event in events for path in self._paths_of(event)}
