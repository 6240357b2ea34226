"""Deletes caches and stored data that nothing needs. It never deletes a log record.

A daily clean-up keeps them within limits, and `proofrun gc` removes all unneeded stored data.
"""

from collections.abc import Callable, Collection
from contextlib import suppress

from proofrund.kernel.fingerprint import hash_cache
from proofrund.kernel.host.files.notes import SESSION_NOTES
from proofrund.kernel.host.places import cache_folder
from proofrund.kernel.log import index
from proofrund.kernel.log.expiry import DAY, HOUR, Bounds, beyond, size_of
from proofrund.kernel.log.format import Retained
from proofrund.kernel.log.store import Store
from proofrund.kernel.scratch import archive_pruning
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.disk import remove
from proofrund.kernel.scratch.slots import collect_garbage

CACHES = Bounds(entries=200, size=1 << 30, seconds=30 * DAY)
PACKAGES = Bounds(entries=10, size=1 << 30, grace_seconds=HOUR)
_UNNEEDED_OUTPUTS = Bounds(entries=0, grace_seconds=HOUR)
"""The grace period is there because an output is stored before its record is written."""
_VERSIONS_OF_CHECKS_IN_PROGRESS = 20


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
    for cache in (hash_cache.folder(), index.index_folder()):
        _trim(cache, CACHES)
    SESSION_NOTES.remove_old()
    collect_garbage()
    if needed := retained():
        _trim(folder + b"/evidence", PACKAGES, {fix.encode() for fix in needed.evidence_packages})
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
    store = Store(folder)
    places = {
        "output and artifacts": [store.paths[0]],
        "folder listings": [store.paths[1]],
        "archived versions": [folder + b"/archive"],
        "evidence packages": [folder + b"/evidence"],
        "scratch copies": [cache_folder() + b"/scratch"],
        "caches and turn notes": [hash_cache.folder(), index.index_folder(), SESSION_NOTES.folder],
    }
    before = {kind: sum(map(size_of, paths)) for kind, paths in places.items()}
    if needed := retained():
        store.prune_outputs(needed.outputs, _UNNEEDED_OUTPUTS)
        store.prune_trees(needed.listings, _VERSIONS_OF_CHECKS_IN_PROGRESS)
    tidy(root, git_dir, folder, retained, keep_earlier=False)
    return {kind: max(0, before[kind] - sum(map(size_of, paths))) for kind, paths in places.items()}


def _trim(folder: bytes, bounds: Bounds, spare: Collection[bytes] = ()) -> None:
    for path in beyond(folder, bounds, spare.__contains__):
        with suppress(OSError):
            remove(path)
