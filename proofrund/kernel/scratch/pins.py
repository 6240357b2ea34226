"""Writes the refs that keep archived trees safe from `git gc`, without locking another user out."""

import glob
import os

from proofrund.kernel.errors import GitError
from proofrund.kernel.host import git, ownership
from proofrund.kernel.log.folders import common_dir_of

PINS = b"refs/proofrun/trees/"


def pin(root: bytes, git_dir: bytes, tree: bytes) -> bool:
    """Returns False if the ref cannot be written, as when another user owns its folder."""
    try:
        _update(root, git_dir, b"update %b%b %b\n" % (PINS, tree, tree))
    except GitError:
        return False
    return True


def unpin(root: bytes, git_dir: bytes, refs: list[bytes]) -> None:
    _update(root, git_dir, b"".join(b"delete %b\n" % ref for ref in refs))


def _update(root: bytes, git_dir: bytes, commands: bytes) -> None:
    """Git itself sets the modes in a shared repository, but leaves what root writes to root."""
    common = common_dir_of(git_dir)
    try:
        git.ask(root, "update-ref", "--stdin", stdin=commands)
    finally:
        if ownership.is_roots_visit(common):
            for pattern in (b"refs/proofrun/**", b"packed-refs", b"reftable/*"):
                for path in glob.glob(os.path.join(glob.escape(common), pattern), recursive=True):
                    ownership.hand_over(path, common)
