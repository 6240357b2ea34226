"""Recognises a linked worktree by git's own files, without running git."""

import os
from contextlib import suppress

from proofrund.kernel.fingerprint.repository import folders_named_by
from proofrund.kernel.host.files import Derived


def owner_of(top: bytes) -> Derived[bytes | None]:
    """Follows the common git directory of which `top` is a linked worktree. It is None for any other folder.

    A submodule's `.git` is a file too, but the git directory that it names has no `commondir`.
    """
    dot_git = top + b"/.git"

    def common_dir() -> bytes | None:
        git_dir, common = folders_named_by(dot_git)
        with suppress(OSError, ValueError):
            if not os.path.samefile(git_dir, common) and os.path.lexists(git_dir + b"/HEAD"):
                return common
        return None

    def files(_: bytes | None) -> list[bytes]:
        git_dir = folders_named_by(dot_git)[0]
        return [dot_git, git_dir + b"/commondir", git_dir + b"/HEAD"]

    return Derived(common_dir, files)
