"""Keeps Cargo's compiled dependencies while a scratch copy is wiped."""

import glob
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from proofrund.kernel.scratch.copy import ScratchCopy
from proofrund.kernel.scratch.disk import is_within

_REUSABLE = (b".fingerprint", b"deps", b"build", b"incremental")
"""Folders that Cargo rebuilds when a source is newer.

Finished programs are not kept, because a check could run a stale one without calling Cargo.
"""


@contextmanager
def cargo_builds_kept(copy: ScratchCopy | None, crates: Sequence[bytes]) -> Iterator[None]:
    """Moves Cargo's reusable build folders aside for the block, and puts them back afterwards."""
    if not copy or not crates:
        yield
        return
    slot = os.path.dirname(copy.reports)
    targets = [os.path.join(copy.path, crate, b"target") for crate in crates]
    targets += [slot + b"/build", *glob.glob(glob.escape(slot) + b"/build/*")]
    folders = {
        folder
        for target in targets
        for marker in glob.glob(glob.escape(target) + b"/*/.fingerprint")
        for name in _REUSABLE
        if os.path.isdir(folder := os.path.join(os.path.dirname(marker), name))
        and is_within(os.path.realpath(folder), slot)
    }
    with tempfile.TemporaryDirectory(dir=slot) as aside:
        moved = {folder: b"%b/%d" % (aside, number) for number, folder in enumerate(folders)}
        for folder, place in moved.items():
            os.rename(folder, place)
        yield
        for folder, place in moved.items():
            if not os.path.lexists(folder):
                os.makedirs(os.path.dirname(folder), exist_ok=True)
                os.rename(place, folder)
