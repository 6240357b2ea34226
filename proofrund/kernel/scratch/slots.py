"""Manages the slots, which are the folders that hold copies: locks a free one and removes unused ones."""

import itertools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.places import cache_folder
from proofrund.kernel.scratch.disk import remove

MAX_IDLE_COPIES = 8
MAX_IDLE_SECONDS = 7 * 24 * 3600
_OWNER, _IN_USE = b"/worktree", b"/in-use"


def slots_folder() -> bytes:
    """Root keeps its copies apart in another user's home, since that user could not reuse or remove them."""
    cache = cache_folder()
    return os.path.realpath(cache + (b"/scratch-root" if ownership.is_roots_visit(cache) else b"/scratch"))


@contextmanager
def claim(root: bytes) -> Iterator[bytes]:
    """Locks a free slot and yields its path. The lock lasts until the block ends or the process dies."""
    ownership.make_folders(cache_folder())
    os.makedirs(slots_folder(), 0o700, exist_ok=True)
    for number in itertools.count():
        slot = b"%b/%b-%d" % (slots_folder(), sha256(root).hexdigest()[:12].encode(), number)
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
        slots = [slots_folder() + b"/" + name for name in os.listdir(slots_folder())]
    except FileNotFoundError:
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
