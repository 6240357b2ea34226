"""Defines the interface of a site, a place where commands run: the worktree itself, or a scratch copy."""

from collections.abc import Mapping, Sequence, Set
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from proofrund.kernel.fingerprint.tree import Snapshot


class Launch(NamedTuple):
    """Exactly what is executed."""

    argv: Sequence[str]
    cwd: bytes
    env: Mapping[str, str]


class FileChanges(NamedTuple):
    """What happened to a site's files since its `start`."""

    end: Snapshot
    touched: Set[bytes] = frozenset()
    """Files that had other bytes at some moment, even if that was undone."""
    found_late: Set[bytes] = frozenset()
    """Files that had already changed before the start, but whose change was only noticed later."""
    lost_events: bool = False


class Site(Protocol):
    path: bytes
    worktree_root: bytes
    """The root of the worktree that the site is, or is a copy of."""
    seen_root: bytes
    """The site's root as commands see it. A mount can make it differ from `path`."""
    can_see_installation: bool
    """Whether commands are sure to see ProofRun's own files. A sandbox may hide them."""
    start: Snapshot
    """The code before any command ran."""

    def launch(self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]) -> Launch:
        """Returns what to execute in order to run `argv` in a folder of this site."""

    def reports_folder(self) -> AbstractContextManager[bytes]:
        """Provides an empty folder, outside the code, that both ProofRun and the command can write."""

    def changes(self) -> FileChanges: ...
