"""Manages the slots, which are the folders that hold copies: locks a free one and removes unused ones."""

import errno
import itertools
import os
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.places import cache_folder
from proofrund.kernel.scratch.disk import is_within, remove

MAX_IDLE_COPIES = 8
MAX_IDLE_SECONDS = 7 * 24 * 3600
_OWNER, _IN_USE = b"/worktree", b"/in-use"


def slots_folder() -> bytes:
    """Returns the folder in the cache or, where a sandbox makes that read-only, a temporary one.

    Root keeps its copies apart in another user's home, since that user could not reuse or remove them.
    """
    cache = cache_folder()
    folder = os.path.realpath(cache + (b"/scratch-root" if ownership.is_roots_visit(cache) else b"/scratch"))
    return _temporary_folder() if _is_read_only(folder) else folder


def _is_read_only(folder: bytes) -> bool:
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    try:
        tempfile.TemporaryFile(dir=folder).close()  # os.access would miss Landlock restrictions.
    except OSError as error:
        return error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
    return False


def _temporary_folder() -> bytes:
    folder = os.path.realpath(tempfile.gettempdirb()) + b"/proofrun-scratch-%d" % ownership.user_id()
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    mode = os.lstat(folder).st_mode
    if not (stat.S_ISDIR(mode) and ownership.is_ours(folder)) or mode & 0o077:
        raise PermissionError(errno.EACCES, "not a private folder of yours", os.fsdecode(folder))
    return folder


@contextmanager
def claim(root: bytes) -> Iterator[bytes]:
    """Locks a free slot and yields its path. The lock lasts until the block ends or the process dies."""
    if not os.path.isdir(folder := slots_folder()):
        ownership.make_folders(cache_folder())
        os.makedirs(folder, 0o700, exist_ok=True)
    elif is_within(folder, root) and os.path.basename(folder).startswith(b"proofrun-scratch-"):
        # TMPDIR lies in the worktree, where a copy would count as a change.
        write_atomically(folder + b"/.gitignore", b"*\n")
    for number in itertools.count():
        slot = b"%b/%b-%d" % (folder, sha256(root).hexdigest()[:12].encode(), number)
        with suppress(FileExistsError):
            os.mkdir(slot, 0o700)
        with locks.claimed_folder(slot) as ours:
            if ours:
                write_atomically(slot + _IN_USE, b"")
                write_atomically(slot + _OWNER, root)
                try:
                    yield slot
                finally:
                    remove(slot + _IN_USE)
                return


def collect_garbage() -> None:
    """Removes idle copies, except the 8 last used within a week whose worktrees still exist."""
    try:
        folder = slots_folder()
        slots = [folder + b"/" + name for name in os.listdir(folder) if name != b".gitignore"]
    except OSError:
        return
    kept = 0
    for slot in sorted(slots, key=_last_used, reverse=True):
        with suppress(OSError), locks.claimed_folder(slot) as idle:
            if idle and kept < MAX_IDLE_COPIES and _is_wanted(slot):
                kept += 1
            elif idle:
                remove(slot + _OWNER)  # first, so that the next collection finishes an interrupted removal
                remove(slot)


def _is_wanted(slot: bytes) -> bool:
    root = contents(slot + _OWNER)
    return (
        root is not None
        and os.path.lexists(root + b"/.git")
        and not os.path.lexists(slot + _IN_USE)
        and time.time() - _last_used(slot) < MAX_IDLE_SECONDS
    )


def _last_used(slot: bytes) -> float:
    try:
        return os.stat(slot + _OWNER).st_mtime
    except OSError:
        return 0
