"""Removes archived versions that nothing refers to, and the refs that pinned them."""

import glob
import os
from collections.abc import Iterable
from contextlib import suppress

from proofrund.kernel.host import git
from proofrund.kernel.log.listings import keep_reachable
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.pins import PINS, unpin


def prune(archive: Archive, trees: Iterable[str]) -> None:
    """Removes every version but `trees`. The caller must hold the archive exclusively (`Archive.alone`)."""
    with archive.database() as database:
        files = keep_reachable(database, map(bytes.fromhex, trees))
        rows = database.execute("SELECT digest, object_id FROM contents").fetchall()
        unneeded = [(digest,) for digest, _ in rows if digest not in files]
        database.executemany("DELETE FROM contents WHERE digest = ?", unneeded)
        database.commit()  # before anything is removed, so that no row outlives its bytes
        database.execute("VACUUM")
    stored = set()
    with suppress(FileNotFoundError), os.scandir(archive.folder + b"/contents") as entries:
        wanted = {digest.hex().encode() for digest in files}
        for entry in entries:
            if entry.name in wanted:
                stored.add(entry.name)
            else:
                os.unlink(entry)
    in_git = {
        object_id for digest, object_id in rows if digest in files and digest.hex().encode() not in stored
    }
    _unpin_all_but(archive, in_git)


def _unpin_all_but(archive: Archive, needed: set[bytes]) -> None:
    pins = git.ask(archive.root, "for-each-ref", "--format=%(refname)", PINS).split()
    spare = []
    for pin in pins:
        listing = git.ask(archive.root, "ls-tree", "-r", "-z", pin) if needed else b""
        held = {object_id for _, object_id in git.entries_in(listing).values()}
        if needed.isdisjoint(held):
            spare.append(pin)
        needed -= held
    if spare and not _shares_pins(archive):
        unpin(archive.root, archive.git_dir, spare)


def _shares_pins(archive: Archive) -> bool:
    """True if another worktree has an archive. Linked worktrees have an archive each, but share refs."""
    common = glob.escape(git.path_of(archive.root, "--git-common-dir"))
    folders = [
        path
        for log in (b"proofrun", b"proofrun-logs/*", b"worktrees/*/proofrun")
        for path in glob.glob(b"%b/%b/archive" % (common, log))
    ]
    return any(not os.path.samefile(folder, archive.folder) for folder in folders)
