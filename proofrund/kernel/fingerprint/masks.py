"""Takes a tracked file that a sandbox masks to be as git's index has it.

Outside the sandbox the real file is hashed as ever, so a receipt is STALE there if the assumption was wrong.
"""

import os
from contextlib import suppress
from hashlib import sha256

from proofrund.kernel.errors import GitError
from proofrund.kernel.fingerprint.tree import EXECUTABLE, FILE, Leaf
from proofrund.kernel.host import git


def assumed_leaf(path: bytes) -> Leaf | None:
    """Takes an absolute path. Returns None for code, and unless the index has a merged, regular file there.

    The blob is read as it is stored, since a status must run none of the repository's filters.
    """
    from proofrund.kernel.sources.file_kinds import is_code  # slow to import

    if is_code(path):  # the run went without it, so its result says nothing of the code outside
        return None
    folder, name = os.path.split(path)
    with suppress(GitError):
        entry = git.ask(folder, "ls-files", "-sz", "--", b":(literal)" + name).partition(b"\t")[0].split()
        for kind in (FILE, EXECUTABLE):
            if entry[::2] == [git.MODES[kind], b"0"]:
                return kind + sha256(git.ask(folder, "cat-file", "blob", entry[1])).digest()
    return None
