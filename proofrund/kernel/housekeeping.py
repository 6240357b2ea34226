"""Deletes caches and stored data that nothing needs. It never deletes a log record.

A daily clean-up keeps them within limits, and `proofrun gc` removes all unneeded stored data.
"""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from proofrund.kernel.fingerprint import hash_cache
from proofrund.kernel.host.files.notes import SESSION_NOTES
from proofrund.kernel.host.folders import remove_from
from proofrund.kernel.log import folders, index
from proofrund.kernel.log.expiry import DAY, HOUR, Bounds, beyond, size_of
from proofrund.kernel.log.format import Retained
from proofrund.kernel.log.store import Store
from proofrund.kernel.scratch import archive_pruning
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.archive_index import INDEX, OtherIndex
from proofrund.kernel.scratch.disk import remove
from proofrund.kernel.scratch.slots import collect_garbage, slots_folder

CACHES = Bounds(entries=200, size=1 << 30, seconds=30 * DAY)
INDEXES = CACHES._replace(entries=2000)
"""Each log of each worktree and key has two."""
PACKAGES = Bounds(entries=10, size=1 << 30, grace_seconds=HOUR)
_UNNEEDED_OUTPUTS = Bounds(entries=0, grace_seconds=HOUR)
"""The grace period is there because an output is stored before its record is written."""
_VERSIONS_OF_CHECKS_IN_PROGRESS = 20
_REMOVED_WORKTREES = Bounds(entries=20, size=1 << 30, seconds=30 * DAY)


def tidy(
    root: bytes,
    git_dir: bytes,
    folder: bytes,
    retained: Callable[[], Retained | None],
    keep_earlier: bool = True,
) -> bool:
    """Trims the caches, scratch copies and evidence packages, and prunes the archive.

    Returns False if the archive was in use. `retained` returns None if the log does not verify.
    """
    _trim(hash_cache.folder(), CACHES)
    _trim(index.index_folder(), INDEXES)
    SESSION_NOTES.remove_old()
    collect_garbage()
    if needed := retained():
        _trim(folder + b"/evidence", PACKAGES, {fix.encode() for fix in needed.evidence_packages})
        removed = _removed(git_dir)
        for left in _beyond_bounds(removed) if keep_earlier else removed:
            with suppress(OSError):
                _empty(left, needed)
    archive = Archive(root, git_dir, folder)
    if not archive.exists():
        return True
    with archive.alone() as is_alone:
        if is_alone and (needed := retained()):  # Ask again, now that no fix can be opened.
            archive_pruning.prune(
                archive, needed.versions.union(needed.earlier_versions if keep_earlier else ())
            )
    return is_alone


def collect(
    root: bytes, git_dir: bytes, folder: bytes, retained: Callable[[], Retained | None]
) -> dict[str, int]:
    """Frees what is no longer needed, for `proofrun gc`. Returns the bytes freed, by kind."""
    store, all_ours = Store(folder), [folder, *_removed(git_dir)]
    places = {
        "output and artifacts": [Store(each).paths[0] for each in all_ours],
        "folder listings": [Store(each).paths[1] for each in all_ours],
        "archived versions": [each + b"/archive" for each in all_ours],
        "evidence packages": [folder + b"/evidence"],
        "scratch copies": [slots_folder()],
        "caches and turn notes": [hash_cache.folder(), index.index_folder(), SESSION_NOTES.folder],
    }
    before = {kind: sum(map(size_of, paths)) for kind, paths in places.items()}
    if needed := retained():
        store.prune_outputs(needed.outputs, _UNNEEDED_OUTPUTS)
        store.prune_trees(needed.listings, _VERSIONS_OF_CHECKS_IN_PROGRESS)
    tidy(root, git_dir, folder, retained, keep_earlier=False)
    return {kind: max(0, before[kind] - sum(map(size_of, paths))) for kind, paths in places.items()}


def move_archive(
    root: bytes, git_dir: bytes, folder: bytes, spool: bytes, retained: Callable[[], Retained | None]
) -> None:
    """Copies the versions that fixes need from the spool's archive to the log's, and empties it if idle."""
    spooled, archive = Archive(root, git_dir, spool), Archive(root, git_dir, folder, spool)
    with spooled.alone() as is_alone:
        if not (needed := retained()):
            return
        versions = map(OtherIndex(spooled.folder).tree, needed.versions | needed.earlier_versions)
        for tree in filter(None, versions):
            archive.keep(tree)
        if is_alone:
            remove_from(spooled.folder, INDEX[1:], b"contents")


def _removed(git_dir: bytes) -> list[bytes]:
    """Returns the folders in which removed worktrees have stored something."""
    with suppress(OSError):
        removed = folders.of_removed_worktrees(folders.common_dir_of(git_dir))
        return [
            each for each in removed if any(map(os.path.exists, (*Store(each).paths, each + b"/archive")))
        ]
    return []


def _beyond_bounds(removed: list[bytes]) -> list[bytes]:
    """Returns the folders of removed worktrees, except those whose logs were written last."""
    written = dict.fromkeys(removed, 0.0)
    for folder in removed:
        with suppress(OSError):
            written[folder] = os.stat(folder + folders.LOG).st_mtime
    newest, size, bounds = sorted(removed, key=written.__getitem__, reverse=True), 0, _REMOVED_WORKTREES
    for count, folder in enumerate(newest):
        size += size_of(folder)
        if count >= bounds.entries or size > bounds.size or time.time() - written[folder] > bounds.seconds:
            return newest[count:]
    return []


def _empty(folder: bytes, needed: Retained) -> None:
    """Drops what a removed worktree stored. Its records, contexts and evidence packages stay."""
    store = Store(folder)
    store.prune_outputs(needed.outputs, Bounds(entries=0))
    store.prune_trees(needed.listings, newest=0)
    remove(folder + b"/archive")


def _trim(folder: bytes, bounds: Bounds, spare: Collection[bytes] = ()) -> None:
    for path in beyond(folder, bounds, spare.__contains__):
        with suppress(OSError):
            remove(path)
