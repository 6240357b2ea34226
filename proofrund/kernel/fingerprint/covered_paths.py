"""Decides which paths a fingerprint covers."""

import os
import stat
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from proofrund.kernel.errors import GitError
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.repository import Repository
from proofrund.kernel.host import git
from proofrund.kernel.host.files import Reading

SPOOL_NAME = b".proofrun"
_NEVER_COVERED_UNLESS_TRACKED = {b"__pycache__", SPOOL_NAME}


class Scope(NamedTuple):
    """The repository whose rules apply in a folder. `prefix` is its path from the worktree's root."""

    repository: Repository
    prefix: bytes

    def tracks(self, path: bytes, is_folder: bool) -> bool:
        inner = path[len(self.prefix) :]
        if inner in self.repository.tracked or (is_folder and inner in self.repository.tracked_folders):
            return True
        return self.repository.tracks_another_spelling(inner, is_folder)

    def tracked_among(self, folder: bytes, readings: Mapping[bytes, Reading]) -> dict[bytes, Reading]:
        inner, tracked = folder[len(self.prefix) :], self.repository.tracked
        return {name: reading for name, reading in readings.items() if inner + name in tracked}

    def git_ignores(self, paths: Sequence[bytes]) -> set[bytes]:
        try:
            ignored = git.ignored_paths(self.repository.top, [path[len(self.prefix) :] for path in paths])
        except GitError:
            if self.prefix and self.repository.has_gone():  # The next scan uses the outer repository.
                return set()
            raise
        return {self.prefix + path for path in ignored}


def is_left_out(path: bytes, is_folder: bool, ignore: Patterns) -> bool:
    """True if ProofRun leaves out this untracked path even when git does not ignore it."""
    folders = path.split(b"/") if is_folder else path.split(b"/")[:-1]
    if not _NEVER_COVERED_UNLESS_TRACKED.isdisjoint(folders):
        return True
    return ignore.match_all_under(path) if is_folder else ignore.match(path)


def is_sandbox_placeholder(path: bytes, info: os.stat_result) -> bool:
    """True for an empty read-only dotfile. Claude Code's sandbox creates these while a command runs."""
    return (
        info.st_size == 0 and stat.S_ISREG(info.st_mode) and not info.st_mode & 0o222 and b"/." in b"/" + path
    )
