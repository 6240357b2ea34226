"""Finds the ignored files that a run in the worktree reads and writes."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from proofrund.kernel.context.packages import names_in
from proofrund.kernel.context.routine_files import is_cache, is_kept_by_a_tool
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.worktree import Project

if TYPE_CHECKING:
    from proofrund.kernel.host.path_watches import OpenWatch

_MARKERS = (b"/CACHEDIR.TAG", b"/pyvenv.cfg", b"/conda-meta", b"/.git")
CAN_WATCH_OPENS = sys.platform == "linux"
MAX_ENTRIES = 100_000
"""For one walk through ignored folders. Nearer files come first, and the rest go unseen."""


class Touched(NamedTuple):
    """Paths are from the root, but for those in `outside`."""

    read: set[bytes]
    written: set[bytes]
    outside: set[bytes]
    read_whole: set[bytes]
    """Folders that were listed, and of which every entry was read. A new entry would be read too."""


class Entry(NamedTuple):
    path: bytes
    is_folder: bool
    is_link: bool = False


class IgnoredFiles:
    """Make one just before the run, and `stop` it just after."""

    def __init__(self, project: Project, named: Iterable[bytes], outside: Iterable[bytes]) -> None:
        """It also watches the folders of the `named` files, even in a cache, and the `outside` paths."""
        self._project, self._root = project, project.worktree.root + b"/"
        self._before = self._tops()
        self._watch: OpenWatch | None = None
        self._is_complete = False
        if CAN_WATCH_OPENS:
            with suppress(OSError):  # no inotify instance is left
                self._start_watching(named, outside)

    @property
    def sees_reads(self) -> bool:
        return self._is_complete

    def stop(self) -> None:
        if self._watch:
            self._watch.stop()

    def touched(self, started_ns: int) -> Touched:
        """A file counts as written if its ctime is from `started_ns` on."""
        opened, made = (self._watch.opened, self._watch.made) if self._watch else (set(), set())
        inside = {path.removeprefix(self._root) for path in opened if path.startswith(self._root)}
        tops = self._tops()
        saw_all = self._is_complete and not (self._watch and self._watch.lost_events)
        if saw_all:
            tops = (tops - self._before) | {
                p.removeprefix(self._root) for p in made if p.startswith(self._root)
            }
        walked = {entry.path for entry in self._walk(tops) if not entry.is_folder}
        found = Touched(set(), set(), {path for path in opened if not path.startswith(self._root)}, set())
        for path in inside | walked:
            with suppress(OSError):
                info = os.stat(self._root + path)
                if not stat.S_ISREG(info.st_mode):
                    continue
                if info.st_ctime_ns >= started_ns or (saw_all and path in walked):
                    found.written.add(path)
                elif path in inside or (self._watch and self._watch.lost_events):
                    found.read.add(path)
        listed = self._watch.listed if self._watch and saw_all else set()
        for folder in set(map(os.path.dirname, found.read)) - {b""}:
            if self._root + folder in listed and all(
                is_cache(name) or folder + b"/" + name in found.read for name in names_in(self._root + folder)
            ):
                found.read_whole.add(folder)
        return found

    def _tops(self) -> set[bytes]:
        """Returns the ignored entries of covered folders."""
        return {
            path.rstrip(b"/")
            for path in self._project.tracker.ignored(b"")
            if not path.endswith(b"__pycache__/")
        }

    def _walk(self, tops: Iterable[bytes]) -> Iterator[Entry]:
        return walk(self._root, tops, self._is_left_out)

    def _is_left_out(self, path: bytes, is_folder: bool) -> bool:
        ignored = self._project.ignored
        if any(map(is_kept_by_a_tool, path.split(b"/"))):
            return True
        return (
            (ignored.match_all_under(path) or _is_marked_folder(self._root + path))
            if is_folder
            else ignored.match(path)
        )

    def _start_watching(self, named: Iterable[bytes], outside: Iterable[bytes]) -> None:
        # A folder's watch does not show what is opened through a link in it.
        found = [
            e.path for e in self._walk(self._before) if e.is_folder or e.is_link or e.path in self._before
        ]
        # Python opens this file as it starts, which shows the use of an environment that no hook reached.
        environments = [path + b"/pyvenv.cfg" for path in self._before]
        folders = {os.path.dirname(path) or path for path in named}
        inside = [self._root + path for path in {*found, *environments, *folders}]
        if paths := [path for path in (*inside, *outside) if os.access(path, os.R_OK)]:
            from proofrund.kernel.host.path_watches import OpenWatch

            self._watch = OpenWatch()
            try:
                for path in paths:
                    with suppress(FileNotFoundError):
                        self._watch.watch(path)
            finally:
                self._watch.start()
        self._is_complete = True


def walk(root: bytes, tops: Iterable[bytes], is_left_out: Callable[[bytes, bool], bool]) -> Iterator[Entry]:
    """Yields each entry, level by level. Only the tops may be links to folders."""

    def levels() -> Iterator[Entry]:
        waiting = [Entry(path, os.path.isdir(root + path)) for path in sorted(tops)]
        for entry in waiting:
            path, is_folder, _ = entry
            if is_left_out(path, is_folder):
                continue
            yield entry
            if is_folder and len(waiting) < MAX_ENTRIES:
                with suppress(OSError), os.scandir(root + path) as entries:
                    listed = islice(entries, MAX_ENTRIES)
                    waiting += [
                        Entry(path + b"/" + e.name, e.is_dir(follow_symlinks=False), e.is_symlink())
                        for e in listed
                    ]

    return islice(levels(), MAX_ENTRIES)


def folders_with_bytecode(root: bytes, ignored: Iterable[bytes]) -> list[bytes]:
    """Returns the ignored folders that have a `__pycache__`, less dependencies and caches."""

    def is_left_out(path: bytes, is_folder: bool) -> bool:
        return not is_folder or is_kept_by_a_tool(os.path.basename(path)) or _is_marked_folder(root + path)

    tops = [path[:-1] for path in ignored if path.endswith(b"/") and not path.endswith(b"/__pycache__/")]
    folders = (root + entry.path for entry in walk(root, tops, is_left_out))
    return [folder for folder in folders if os.path.isdir(folder + b"/__pycache__")]


def matching(project: Project, patterns: Patterns) -> list[bytes]:
    """Returns the ignored files and folders that match, also inside a folder that is marked as a cache."""
    if not patterns.patterns:
        return []

    def is_left_out(path: bytes, is_folder: bool) -> bool:
        name = os.path.basename(path)
        is_named = any(os.fsdecode(name) in pattern.split("/") for pattern in patterns.patterns)
        if is_cache(name) and not is_named:
            return True
        return is_folder and not (
            patterns.may_match_under(path) and (is_named or not is_kept_by_a_tool(name))
        )

    tops = [path.rstrip(b"/") for path in project.tracker.ignored(b"")]
    found = walk(project.worktree.root + b"/", tops, is_left_out)
    return [path for path, is_folder, _ in found if patterns.match(path + b"/" * is_folder)]


def _is_marked_folder(folder: bytes) -> bool:
    """True if the folder says that it is a cache, an environment or another checkout."""
    return any(os.access(folder + marker, os.F_OK) for marker in _MARKERS)
