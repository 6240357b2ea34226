"""Reads projects from the configs in a commit or in git's index, instead of those on disk."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from proofrund.checks.nesting import not_ignored
from proofrund.kernel.config.file import config_bytes, parse_config
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ConfigError, ProofRunError
from proofrund.kernel.fingerprint.tree import SYMLINK
from proofrund.kernel.host import git
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project, Worktree

_CONFIG = CONFIG_NAME.encode()
_MAX_LINKS = 8


class File(NamedTuple):
    data: bytes
    is_link: bool


class Version(NamedTuple):
    """One version of the worktree's files: a commit, or what is staged."""

    worktree: Worktree
    name: str
    read: Callable[[bytes], File | None]

    @classmethod
    def of_commit(cls, worktree: Worktree, commit: str) -> "Version":
        return cls(worktree, commit[:12], partial(_committed, worktree.root, commit))

    def nearest(self, folder: bytes) -> Project | None:
        """Returns the nearest project at or above `folder`, which is relative to the root."""
        while not (project := self.project_in(folder)) and folder:
            folder = os.path.dirname(folder)
        return project

    def project_in(self, folder: bytes) -> Project | None:
        path = os.path.join(folder, _CONFIG)
        if not (file := self.read(path)):
            return None
        shown_as = printable(f"{self.name}:{os.fsdecode(path)}")
        return Project(
            self.worktree, folder, parse_config(self._follow_links(path, file, shown_as), shown_as)
        )

    def _follow_links(self, path: bytes, file: File, shown_as: str) -> bytes:
        """Returns a config's bytes, following symlinks, through which projects may share one config.

        A link's target is read from disk if it is not in this version.
        """
        for _ in range(_MAX_LINKS):
            if not file.is_link:
                return file.data
            path = os.path.normpath(os.path.join(os.path.dirname(path), file.data))
            file = (not path.startswith((b"/", b"../")) and self.read(path)) or File(
                config_bytes(os.fsdecode(os.path.join(self.worktree.root, path))), is_link=False
            )
        raise ConfigError(f"{shown_as}: its links go round in a circle")


def commit_of(worktree: Worktree, revision: str) -> str:
    words = "rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"
    if commit := git.ask(worktree.root, *words, ok=(0, 1)).decode().strip():
        return commit
    raise ProofRunError(f"{printable(revision)} is not a commit here; a shallow clone may need to fetch it")


def nearest_at_head(worktree: Worktree, cwd: bytes) -> Project | None:
    head = git.head(worktree.root)
    return Version.of_commit(worktree, head).nearest(worktree.relative(cwd)) if head else None


def projects_in_base(top: Project, cwd: bytes, commit: str) -> dict[bytes, Project]:
    """Returns, by folder, the projects in `commit` that a gate in `cwd` covered then or covers now.

    Using both scopes means that a newly added config cannot hide any of them.
    """
    version = Version.of_commit(top.worktree, commit)
    nearest = version.nearest(top.worktree.relative(cwd))
    scope = min(top.folder, nearest.folder, key=len) if nearest else top.folder
    only = [b":(literal)" + scope] if scope else []
    paths = git.ask(top.worktree.root, "ls-tree", "-rz", "--name-only", commit, "--", *only).split(b"\0")
    folders = [path.rpartition(b"/")[0] for path in paths if (b"/" + path).endswith(b"/" + _CONFIG)]
    return {project.folder: project for project in not_ignored(folders, version.project_in)}


def _committed(root: bytes, commit: str, path: bytes) -> File | None:
    entry = git.entries_in(git.ask(root, "ls-tree", "-z", commit, "--", b":(literal)" + path)).get(path)
    if not entry or entry[0] not in git.MODES.values():
        return None
    return File(git.ask(root, "cat-file", "blob", entry[1]), entry[0] == git.MODES[SYMLINK])
