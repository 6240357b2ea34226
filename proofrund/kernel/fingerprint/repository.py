"""Caches what git says about one worktree, and asks again only when a file behind the answer changes.

Those few files are checked with stat on every request instead of being watched, so no feed has to follow a
symlinked dotfile or a home folder on another file system.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from proofrund.kernel.errors import GitError
from proofrund.kernel.fingerprint.common_affixes import shared_ends
from proofrund.kernel.host import git, spelling
from proofrund.kernel.host.files import Derived, contents
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.host.places import variable

_SETTINGS_THAT_DECIDE_COVERAGE = (b"core.excludesfile", b"core.ignorecase", b"core.precomposeunicode")
_MAX_SYMBOLIC_REFS = 5
_HEAD = rb"ref: refs/|[0-9a-f]{40}"


class Layout(NamedTuple):
    """Where a repository's git directories and config files are, and the settings that affect coverage."""

    git_dir: bytes
    common_dir: bytes
    settings: dict[bytes, bytes]
    config_files: frozenset[bytes]


class CoverageChange(NamedTuple):
    """How the set of covered paths may have changed."""

    rules_changed: bool = False
    paths: Iterable[bytes] = ()


_NO_CHANGE = CoverageChange()


class Repository:
    """Git's view of the folder `top`, which has a `.git`. If it is not a worktree, `layout` is None."""

    def __init__(self, top: bytes) -> None:
        self.top = top
        self.tracked: set[bytes] = set()
        self.tracked_folders: set[bytes] = set()
        self.layout: Layout | None = None
        self.refusal = ""
        self.ignores_case = False
        """Whether the file system does, so that git and the disk may spell one path differently."""
        self._folded: set[bytes] | None = None
        self._listing = b""
        self._was_lost = False
        self._layout = Derived(self._ask_layout, self._layout_files)

    def refresh(self) -> CoverageChange:
        """Updates whatever is out of date, and returns how the covered paths may have changed."""
        rules_changed, self._was_lost = self._was_lost, False
        if self._layout.refresh():
            rules_changed = True  # Even with an equal layout, git may have used a temporary setting.
            before, layout = self.layout, self._layout.value
            self.layout = layout
            self.ignores_case = spelling.has_other_spellings(self.top + b"/.git")
            if layout and layout != before:
                self._is_valid = Derived(lambda: _looks_valid(layout), lambda _: _required_paths(*layout[:2]))
                self._excludes = Derived(lambda: None, lambda _: self._exclude_files(layout))
                self._index = Derived(
                    lambda: git.tracked_paths(self.top), lambda _: [layout.git_dir + b"/index"]
                )
                self._head = Derived(lambda: git.head(self.top), lambda _: _head_files(layout))
        if not self.layout:
            return CoverageChange(rules_changed)
        if self._is_valid.refresh() and not self._is_valid.value and self.has_gone():
            return CoverageChange(rules_changed=True)
        rules_changed |= self._excludes.refresh()
        try:
            if self._index.refresh():
                return CoverageChange(rules_changed, self._update_tracked(self._index.value))
        except GitError:
            if not self.has_gone():
                raise
            return CoverageChange(rules_changed=True)
        return CoverageChange(rules_changed) if rules_changed else _NO_CHANGE

    def has_gone(self) -> bool:
        """True if the folder is no longer a worktree, in which case the layout is forgotten.

        Call it after git fails: a check may delete its temporary repository while git is reading it.
        """
        if self._ask_layout():
            return False
        self.layout = None
        self._layout = Derived(self._ask_layout, self._layout_files)
        self._was_lost = True
        return True

    def head(self) -> str | None:
        self._head.refresh()
        return self._head.value

    def tracks_another_spelling(self, path: bytes, is_folder: bool) -> bool:
        """True if git tracks this file or folder in another case, or with other accents."""
        if not self.ignores_case:  # A Mac's case-sensitive volume still ignores how accents are composed.
            other = spelling.composed(path)
            is_tracked = other in self.tracked or (is_folder and other in self.tracked_folders)
            return is_tracked and spelling.is_one_file(self.top + b"/" + other, self.top + b"/" + path)
        if self._folded is None:  # Paths that folding leaves alone are not kept twice.
            both = chain(self.tracked, self.tracked_folders)
            self._folded = {new for old in both if (new := spelling.folded(old)) != old}
        path = spelling.folded(path)
        return path in self._folded or path in self.tracked or (is_folder and path in self.tracked_folders)

    def _update_tracked(self, listing: bytes) -> Iterable[bytes]:
        """Applies a new index listing. Returns the files and folders that became tracked or untracked."""
        before, now = (part.split(b"\0")[:-1] for part in _differing_parts(self._listing, listing))
        self._listing = listing
        gone = set(before).difference(now) if before else set()
        new = [path for path in now if path not in self.tracked]
        self.tracked -= gone
        for path in new:  # A single update() with a large index would block every other thread.
            self.tracked.add(path)
        folders = _folders_of(self.tracked) if gone else self.tracked_folders | _folders_of(new)
        folders_before, self.tracked_folders = self.tracked_folders, folders
        if not (changed := [*gone, *new, *(folders_before ^ folders)]):
            return changed
        self._folded, names_in = None, spelling.remembering_lister()
        return (  # A first scan reads none of these.
            spelling.below(self.top, path, names_in) if self.ignores_case or not path.isascii() else path
            for path in changed
        )

    def _ask_layout(self) -> Layout | None:
        try:
            if git.path_of(self.top, "--show-toplevel") != self.top:
                self.refusal = "its .git does not make it a worktree"
                return None
            git_dir, settings = git.path_of(self.top, "--git-dir"), git.settings(self.top)
        except GitError as error:
            self.refusal = str(error)
            return None
        files = {file for file, _, _ in settings}
        for file, key, value in settings:
            if key.startswith((b"include.", b"includeif.")):
                files.add(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
            if key.startswith(b"includeif.onbranch:"):
                files.add(git_dir + b"/HEAD")
        deciding = {key: value for _, key, value in settings if key in _SETTINGS_THAT_DECIDE_COVERAGE}
        return Layout(git_dir, real_path(_common_dir(git_dir)), deciding, frozenset(files))

    def _layout_files(self, layout: Layout | None) -> Iterator[bytes]:
        dot_git = self.top + b"/.git"
        yield dot_git
        yield from _user_config_files()
        git_dir, common_dir = layout[:2] if layout else folders_named_by(dot_git)
        yield from (common_dir + b"/config", git_dir + b"/config.worktree")
        yield from layout.config_files if layout else _required_paths(git_dir, common_dir)

    def _exclude_files(self, layout: Layout) -> Iterator[bytes]:
        yield layout.common_dir + b"/info/exclude"
        chosen = layout.settings.get(b"core.excludesfile", _user_git_folder() + b"/ignore")
        yield os.path.join(self.top, os.path.expanduser(chosen))


def _folders_of(paths: Iterable[bytes]) -> set[bytes]:
    folders: set[bytes] = set()
    while paths := {path.rpartition(b"/")[0] for path in paths} - folders - {b""}:
        folders |= paths
    return folders


def _common_dir(git_dir: bytes) -> bytes:
    return os.path.join(git_dir, (contents(git_dir + b"/commondir") or b".").rstrip(b"\r\n"))


def folders_named_by(dot_git: bytes) -> tuple[bytes, bytes]:
    """Returns the git directory and the common directory that `.git` points to, without asking git."""
    with suppress(OSError, ValueError):
        if (text := contents(dot_git) or b"").startswith(b"gitdir: "):
            git_dir = os.path.join(os.path.dirname(dot_git), text[8:].rstrip(b"\r\n"))
            return git_dir, real_path(_common_dir(git_dir))
    return dot_git, dot_git


def _required_paths(git_dir: bytes, common_dir: bytes) -> tuple[bytes, bytes, bytes]:
    """Returns the paths that must all exist for git to recognise a repository."""
    return git_dir + b"/HEAD", common_dir + b"/objects", common_dir + b"/refs"


def _looks_valid(layout: Layout) -> bool:
    """True if the git directory looks valid. This avoids running git after each checkout."""
    head, *folders = _required_paths(layout.git_dir, layout.common_dir)
    with suppress(OSError):
        return bool(re.match(_HEAD, contents(head) or b"")) and all(map(os.path.isdir, folders))
    return False


def _differing_parts(old: bytes, new: bytes) -> tuple[bytes, bytes]:
    """Returns both listings without their common first and last paths. Most index changes are small."""
    first, last = shared_ends(old, new)
    start = old.rfind(b"\0", 0, first) + 1
    tail = len(old) - old.find(b"\0", len(old) - last) - 1 if last else 0
    return old[start : len(old) - tail], new[start : len(new) - tail]


def _head_files(layout: Layout) -> Iterator[bytes]:
    """Yields the files that determine which commit HEAD points to."""
    folders = {layout.git_dir, layout.common_dir}
    yield layout.common_dir + b"/packed-refs"
    yield layout.git_dir + b"/HEAD"
    text = contents(layout.git_dir + b"/HEAD")
    for _ in range(_MAX_SYMBOLIC_REFS):
        if not text or not text.startswith(b"ref:"):
            return
        ref = text[4:].strip()
        if ref == b"refs/heads/.invalid":  # A repository that uses reftables keeps this in HEAD.
            yield from (folder + b"/reftable/tables.list" for folder in folders)
            return
        yield from (folder + b"/" + ref for folder in folders)
        text = contents(layout.common_dir + b"/" + ref)


def _user_git_folder() -> bytes:
    return (variable(b"XDG_CONFIG_HOME") or os.path.expanduser(b"~/.config")) + b"/git"


def _user_config_files() -> list[bytes]:
    system = variable(b"GIT_CONFIG_SYSTEM", b"/etc/gitconfig")
    if chosen := variable(b"GIT_CONFIG_GLOBAL"):
        return [system, chosen]
    return [system, os.path.expanduser(b"~/.gitconfig"), _user_git_folder() + b"/config"]
