"""Keeps an in-memory tree of a worktree's covered files in step with the disk.

An update works through four queues: folders to list, names to stat, untracked paths that git may ignore, and
files to hash. A file is hashed again only if its stat stamp changed or cannot be trusted. A sweep is an
update that stats every file instead of relying on the change feed.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from proofrund.kernel.errors import GitError, NotARepositoryError
from proofrund.kernel.fingerprint.covered_paths import Scope, is_left_out, is_sandbox_placeholder
from proofrund.kernel.fingerprint.events import Event, Happened, Restamp
from proofrund.kernel.fingerprint.feeds.base import Feed
from proofrund.kernel.fingerprint.hash_cache import Readings
from proofrund.kernel.fingerprint.hash_queue import HashQueue
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.known_folders import KnownFolders
from proofrund.kernel.fingerprint.masks import assumed_leaf
from proofrund.kernel.fingerprint.nested_repositories import Repositories
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.repository import Repository
from proofrund.kernel.fingerprint.rescan_queue import Depth, RescanQueue
from proofrund.kernel.fingerprint.scanned_folder import Folder, Found, identity
from proofrund.kernel.fingerprint.tree import LEAF_SIZE, UNREADABLE_FILE, Node
from proofrund.kernel.host import files
from proofrund.kernel.host.files import MISSING
from proofrund.kernel.host.mounts import is_mask, may_be_mask
from proofrund.kernel.text import printable

MAX_DEPTH = 200


class Scan:
    """The known state of a worktree's files. Callers mark what may have changed, then call `update`.

    A scan must be discarded after it raises an exception.
    """

    def __init__(self, repository: Repository, ignore: Patterns, feed: Feed, remembered: Readings) -> None:
        self.is_local = True
        """False once a folder was found on a file system whose folder stamps are not trusted."""
        self.masked: set[bytes] = set()
        """The tracked files that a sandbox hides."""
        self._root = repository.top + b"/"
        self._ignore = ignore
        self._feed = feed
        self._remembered = remembered
        self._repositories = Repositories(repository)
        self.folders = KnownFolders(self._root)
        self.queue = RescanQueue(self.folders)
        self._to_ask_git: defaultdict[Scope, list[tuple[Found, Depth]]] = defaultdict(list)
        self._to_hash = HashQueue(repository, self.folders.is_current, self._drop)
        # Folders that may have been covered only because they were tracked.
        self._recheck: set[bytes] = set()
        self._found_new_link = False

    @property
    def tree(self) -> Node:
        return self.folders[b""].tree()

    @property
    def hashed(self) -> int:
        return self._to_hash.hashed

    def readings(self) -> Readings:
        return self._remembered | {prefix: folder.files for prefix, folder in self.folders.items()}

    def unwatch_all(self) -> None:
        """Removes this scan's watches. If they stayed, they would report a moved folder by its old name."""
        if root := self.folders.get(b""):
            self._forget_folder(root)

    def mark_events(self, events: Iterable[Event]) -> None:
        """Queues the paths that these events name for the next update."""
        for folder, name in self.queue.mark_events(events):
            if name in folder.folders:  # Its watch is on the old inode, whose number may have been reused.
                self._drop(folder, name)

    def update(self, progress: Progress) -> list[Restamp]:
        """Rescans everything that was marked. Returns the known files whose stamps changed."""
        is_first = not self.folders
        self._follow_git()
        self._check_root()
        if (known := self.folders[b""].node) and known.unreadable:
            self.mark_events(Event(Happened.CREATED, path) for path in known.unreadable)
        if not self.queue:
            return []
        self.folders.all_ignored = None
        self._process_queues(progress)
        if self._found_new_link and not is_first:  # The link's other names may be covered but not watched.
            self.queue.mark_folder(b"", Depth.TREE)
            self._process_queues(progress)
        self._found_new_link = False
        self._recheck.clear()
        restamps = self._to_hash.finish(progress)
        self._remembered = {}
        return restamps

    def _follow_git(self) -> None:
        """Queues whatever a change to git's index or ignore rules may affect."""
        for prefix in self._repositories.with_new_owner():
            self.queue.mark_folder(prefix, Depth.FOLDER)
        for prefix, change in self._repositories.coverage_changes():
            if change.rules_changed:
                self.queue.mark_folder(prefix, Depth.RULES)
            elif self.folders:
                for path in change.paths:
                    self._recheck_coverage(prefix + path)

    def _recheck_coverage(self, path: bytes) -> None:
        """Queues a path for a new decision on whether it is covered."""
        folder, name = self.folders.nearest(path)
        if not folder:
            return
        folder.ignored.pop(name, None)
        if name in folder.files:
            self._remembered.setdefault(folder.prefix, {})[name] = folder.files[name]
            self._drop(folder, name)
        elif name in folder.folders:
            self.queue.mark_folder(path + b"/", Depth.FOLDER)
            self._recheck.add(path)
        self.queue.to_stat[folder].add(name)

    def _check_root(self) -> None:
        try:
            info = os.stat(self._root)
        except OSError as error:
            raise NotARepositoryError(f"{printable(self._root)}: {error.strerror}") from None
        root = self.folders.get(b"")
        if not root or root.identity != identity(info):
            if root:
                self._forget_folder(root)
            self._open(Folder(b"", None, Scope(self._repositories.top, b""), info), info)

    def _process_queues(self, progress: Progress) -> None:
        while self.queue:
            while self.queue:
                self._process_next()
                self._to_hash.hash_if_full(progress)
            self._ask_git()

    def _process_next(self) -> None:
        if self.queue.to_stat:
            folder, names = self.queue.to_stat.popitem()
            if folder.scope.repository.ignores_case:  # Stat would still find a file by its former spelling.
                self.queue.mark_folder(folder.prefix, Depth.FOLDER)
            elif self.folders.is_current(folder) and not folder.is_linked_worktree:
                if b".gitignore" in names and self._rules_changed(folder):
                    self.queue.mark_folder(folder.prefix, Depth.RULES)
                if not all(name in folder.files or name in folder.folders for name in names):
                    folder.listed = None  # Only a listing can confirm what is learnt of the other names.
                self._stat(folder, names, Depth.FOLDER)
        else:
            folder, depth = self.queue.to_list.popitem()
            if self.folders.is_current(folder):
                self._list(folder, depth)

    def _list(self, folder: Folder, depth: Depth) -> None:
        was_readable, folder.readable, folder.listed = folder.readable, True, None
        try:
            names, folder.listed = files.list_folder(self._root + folder.prefix)
        except MISSING:
            names = set()
        except OSError as error:
            if not folder.parent:
                raise GitError(f"cannot list {printable(self._root)}: {error.strerror}") from None
            names, folder.readable = set(), False
        if names and folder.prefix.count(b"/") > MAX_DEPTH:
            names, folder.readable = set(), False
        if not folder.readable or (folder.parent and b".git" in names):
            folder.listed = None  # More than its entries decides what it holds.
        if folder.readable != was_readable:
            folder.invalidate()
        folder.is_linked_worktree = self._repositories.is_linked_worktree(folder, b".git" in names)
        if folder.is_linked_worktree:
            names, folder.rules = set(), None
        rules_changed = (folder.rules or b".gitignore" in names) and self._rules_changed(folder)
        if self._repositories.update_scope(folder, b".git" in names) or rules_changed:
            depth = Depth.RULES
        names.discard(b".git")
        for name in (folder.files.keys() | folder.folders.keys() | folder.ignored.keys()) - names:
            self._drop(folder, name)
        if not (folder.files or self._feed.is_trusted):
            names.difference_update(self._load_from_cache(folder, names))
        self._stat(folder, names, depth)

    def _load_from_cache(self, folder: Folder, names: set[bytes]) -> Iterable[bytes]:
        """Takes a folder's tracked files from the hash cache, if none has changed. Returns their names."""
        tracked = folder.scope.tracked_among(folder.prefix, self._remembered.get(folder.prefix, {}))
        if tracked and tracked.keys() <= names and files.all_hold(self._root + folder.prefix, tracked):
            folder.files.update(tracked)
            folder.invalidate()
        return folder.files

    def _rules_changed(self, folder: Folder) -> bool:
        known = folder.rules
        folder.rules = files.reread(self._root + folder.prefix + b".gitignore", known)
        return not files.same_version(known, folder.rules)

    def _stat(self, folder: Folder, names: Iterable[bytes], depth: Depth) -> None:
        base, known, lstat, stamp = self._root + folder.prefix, folder.files, os.lstat, files.stamp
        decided = depth is not Depth.RULES
        for name in names:
            try:
                info = lstat(base + name)
            except OSError as error:
                self._drop(folder, name)
                if not isinstance(error, MISSING):
                    known[name] = UNREADABLE_FILE
                    folder.invalidate()
                continue
            if decided and name in known and known[name][LEAF_SIZE:] == stamp(info):
                continue
            is_folder = stat.S_ISDIR(info.st_mode)
            if decided and folder.ignored.get(name) is is_folder:
                continue
            found, path = (folder, name, info), folder.prefix + name
            if may_be_mask(info) and self._cover_masked(found):
                continue
            if not (is_folder or stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode)):
                self._drop(folder, name)
            elif folder.scope.tracks(path, is_folder):
                self._cover(found, depth)
            elif is_sandbox_placeholder(path, info):
                self._drop(folder, name)
            elif decided and folder.covers(name, is_folder) and path not in self._recheck:
                self._cover(found, depth)
            elif is_left_out(path, is_folder, self._ignore):
                self._leave_out(found)
            else:
                self._to_ask_git[folder.scope].append((found, depth))

    def _cover_masked(self, found: Found) -> bool:
        """Covers a tracked file that a sandbox masks. Returns False for any other."""
        folder, name, info = found
        path = folder.prefix + name
        if not (folder.scope.tracks(path, is_folder=False) and is_mask(self._root + path, info)):
            return False
        self._drop(folder, name)
        folder.files[name] = files.without_stamp(assumed_leaf(self._root + path) or UNREADABLE_FILE)
        folder.invalidate()
        self.masked.add(path)
        return True

    def _ask_git(self) -> None:
        """Asks git which queued paths it ignores, in one call per repository, and covers the rest."""
        by_scope, self._to_ask_git = self._to_ask_git, defaultdict(list)
        for scope, waiting in by_scope.items():
            ignored = scope.git_ignores([folder.prefix + name for (folder, name, _), _ in waiting])
            for found, depth in waiting:
                folder, name, _ = found
                if not self.folders.is_current(folder) or folder.scope != scope:
                    continue  # The folder was listed again, under another repository's rules.
                if folder.prefix + name in ignored:
                    self._leave_out(found)
                else:
                    self._cover(found, depth)

    def _leave_out(self, found: Found) -> None:
        folder, name, info = found
        self._make_room(folder, name)
        folder.ignored[name] = stat.S_ISDIR(info.st_mode)
        self._found_new_link |= self._feed.is_trusted and stat.S_ISREG(info.st_mode) and info.st_nlink > 1

    def _cover(self, found: Found, depth: Depth) -> None:
        folder, name, info = found
        path = folder.prefix + name
        if stat.S_ISDIR(info.st_mode):
            child = folder.folders.get(name)
            if not child or child.identity != identity(info):
                self._make_room(folder, name)
                folder.folders[name] = Folder(path + b"/", folder, folder.scope, info)
                folder.invalidate()
                self._open(folder.folders[name], info)
            elif depth is not Depth.FOLDER:
                self.queue.mark_folder(child.prefix, depth)
            return
        if name in folder.folders or name in folder.ignored:
            self._drop(folder, name)
        if info.st_nlink > 1 and self._feed.watch(path, info):
            self._found_new_link = True
            with suppress(OSError):  # A write through another hard link may have preceded the watch.
                info = os.lstat(self._root + path)
                found = folder, name, info
        reading = folder.files.get(name) or self._remembered.get(folder.prefix, {}).get(name)
        if not reading or reading[LEAF_SIZE:] != files.stamp(info):
            self._to_hash.waiting[path] = found
        elif name not in folder.files:
            folder.files[name] = reading
            folder.invalidate()

    def _open(self, folder: Folder, info: os.stat_result) -> None:
        self._feed.watch(folder.prefix[:-1], info)  # Watch before listing, or a new file could be missed.
        self.folders[folder.prefix] = folder
        self.queue.to_list[folder] = Depth.RULES
        self.is_local &= folder.has_stamps

    def _make_room(self, folder: Folder, name: bytes) -> None:
        if folder.knows(name) or folder.prefix + name in self._to_hash.waiting:
            self._drop(folder, name)

    def _drop(self, folder: Folder, name: bytes) -> None:
        # The entry may come to count without a change to the folder: a placeholder is filled, or a parent
        # that was moved away comes back.
        folder.listed = None
        folder.ignored.pop(name, None)
        self._to_hash.waiting.pop(folder.prefix + name, None)
        if folder.files.pop(name, None):
            self._feed.unwatch(folder.prefix + name)
            folder.invalidate()
        elif child := folder.folders.pop(name, None):
            self._forget_folder(child)
            folder.invalidate()

    def _forget_folder(self, top: Folder) -> None:
        """Stops watching a folder and its descendants, and keeps only their hashes."""
        for folder in filter(self.folders.is_current, top.with_descendants()):
            del self.folders[folder.prefix]
            self._repositories.forget(folder)
            self._remembered[folder.prefix] = folder.files
            for path in (folder.prefix[:-1], *(folder.prefix + name for name in folder.files)):
                self._feed.unwatch(path)
