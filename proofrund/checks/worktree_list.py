"""Lists a repository's worktrees, as `git worktree list` knows them."""

from contextlib import suppress
from typing import Literal, NamedTuple

from proofrund.kernel.errors import GitError, ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.log.folders import common_dir_of, git_dir_of
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import find_root, nearest_git

_USAGE_ERROR = 129

Absence = Literal["bare", "missing"]


class ListedWorktree(NamedTuple):
    path: bytes
    branch: str | None
    head: str | None
    is_current: bool
    locked: str | None = None
    """The reason, which may be empty, if it is locked."""
    absence: Absence | None = None
    """Why there are no files to judge."""

    @property
    def name(self) -> str:
        if self.absence == "bare":
            return "(bare)"
        return self.branch or f"(detached at {(self.head or '')[:7]})"


def worktrees_of(cwd: bytes) -> list[ListedWorktree]:
    """Returns the worktrees of the repository that `cwd` is in, the main one first."""
    try:
        common = git.path_of(cwd, "--git-common-dir")
    except GitError:
        nearest_git(cwd)  # its error is the clearer one
        raise
    current = None
    with suppress(ProofRunError):  # a bare repository has no worktree of its own
        current = find_root(cwd)
    found = [_listed(fields, common, current) for fields in _entries(cwd)]
    if current and not any(each.is_current for each in found) and _belongs(current, common):
        # It was moved by hand, so git still lists its old place.
        branch = git.ask(current, "branch", "--show-current").removesuffix(b"\n")
        found.append(ListedWorktree(current, storable(branch) or None, git.head(current), is_current=True))
    return found


def _entries(cwd: bytes) -> list[dict[bytes, bytes]]:
    command = "worktree", "list", "--porcelain"
    listing = git.ask(cwd, *command, "-z", ok=(0, _USAGE_ERROR))  # git 2.36 added -z
    listing = listing or git.ask(cwd, *command).replace(b"\n", b"\0")
    entries = (
        dict(field.partition(b" ")[::2] for field in entry.split(b"\0")) for entry in listing.split(b"\0\0")
    )
    return [fields for fields in entries if b"worktree" in fields]


def _listed(fields: dict[bytes, bytes], common: bytes, current: bytes | None) -> ListedWorktree:
    path = real_path(fields[b"worktree"])
    if b"bare" in fields:
        return ListedWorktree(path, None, None, is_current=False, absence="bare")
    if path == common:  # git lists the git directory if that lies apart, as a submodule's does
        with suppress(GitError):
            is_here = current and git_dir_of(current) == common
            path = current if current and is_here else git.path_of(common, "--show-toplevel")
    head = fields.get(b"HEAD", b"").decode()
    return ListedWorktree(
        path,
        storable(fields.get(b"branch", b"").removeprefix(b"refs/heads/")) or None,
        head if head.strip("0") else None,
        path == current,
        storable(fields[b"locked"]) if b"locked" in fields else None,
        None if _belongs(path, common) else "missing",
    )


def _belongs(path: bytes, common: bytes) -> bool:
    """True if the folder is still a worktree of this repository.

    Git does not check a locked one. Without its `.git`, it would get the status of the folder around it.
    """
    try:
        return common_dir_of(git_dir_of(path)) == common
    except OSError:
        return True  # asking for its status names the error
