"""Holds the folders that a scan must list again, and the names that it must stat."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum

from proofrund.kernel.fingerprint.events import Event, Happened
from proofrund.kernel.fingerprint.known_folders import KnownFolders
from proofrund.kernel.fingerprint.scanned_folder import Folder
from proofrund.kernel.host.files import distrusted

_REPLACING = (Happened.CREATED, Happened.MOVED_IN, Happened.GONE)


class Depth(IntEnum):
    """How thoroughly a folder is rescanned."""

    FOLDER = 0
    """Stat the entries of the folder."""
    TREE = 1
    """Also stat everything below it."""
    RULES = 2
    """Also decide again which paths are covered."""


class RescanQueue:
    def __init__(self, folders: KnownFolders) -> None:
        self.to_list: dict[Folder, Depth] = {}
        self.to_stat: defaultdict[Folder, set[bytes]] = defaultdict(set)
        self._folders = folders

    def __bool__(self) -> bool:
        return bool(self.to_list or self.to_stat)

    def mark_folder(self, prefix: bytes, depth: Depth) -> None:
        if folder := self._folders.get(prefix):
            self.to_list[folder] = max(depth, self.to_list.get(folder, depth))

    def mark_changed_folder(self, prefix: bytes) -> None:
        """Queues a folder's entries, and the folder itself, which may have been replaced."""
        if folder := self._folders.get(prefix):
            self.mark_folder(prefix, Depth.FOLDER)
            if folder.parent:
                self.to_stat[folder.parent].add(prefix[len(folder.parent.prefix) : -1])

    def mark_events(self, events: Iterable[Event]) -> list[tuple[Folder, bytes]]:
        """Queues the paths that these events name. Returns the entries that may have been replaced."""
        replaced = []
        for happened, path in events:
            folder, name = self._folders.nearest(path)
            if not folder or name == b".git":
                if folder and path.endswith(b".git") and happened is not Happened.TOUCHED:
                    self.mark_folder(folder.prefix, Depth.FOLDER)
                continue
            if name in folder.files:  # Stat can miss a write within one clock tick, or through mmap.
                folder.files[name] = distrusted(folder.files[name])
            if folder.prefix + name == path and happened in _REPLACING:
                folder.ignored.pop(name, None)
                replaced.append((folder, name))
            if name == b".gitignore" and folder.rules:
                folder.rules = distrusted(folder.rules)
            elif name == b".gitignore":  # Git may have applied it, even if it has since been removed.
                self.mark_folder(folder.prefix, Depth.RULES)
            if name == b".gitignore" or name not in folder.ignored:
                self.to_stat[folder].add(name)
        return replaced

    def mark_paths(self, paths: Iterable[bytes]) -> None:
        """Queues all that decides whether these paths are covered, and what they hold.

        The listings above a path are checked too: where case is ignored, stat finds a name that is gone.
        """
        checked: set[Folder] = set()
        for path in paths:
            folder = self._folders.get(b"")
            for name in path.split(b"/"):
                if not folder:
                    break
                if folder not in checked:
                    checked.add(folder)
                    if not folder.has_same_listing(self._folders.root):
                        self.mark_changed_folder(folder.prefix)
                if name in folder.files:
                    self.to_stat[folder].add(name)
                folder = folder.folders.get(name)
            if folder and not folder.has_same_listing(self._folders.root):
                self.mark_changed_folder(folder.prefix)
