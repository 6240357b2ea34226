"""Finds the folders that a scan must list again, without listing any."""

from collections.abc import Iterable

from proofrund.kernel.fingerprint.scanned_folder import Folder
from proofrund.kernel.host.stat_workers import KnownFolder, changed_among


def possibly_changed(root: bytes, folders: Iterable[Folder], in_parallel: bool) -> list[bytes]:
    """Returns the prefixes of the folders that may differ from the disk.

    Every file of the other folders has been checked with stat.
    """
    doubted: list[bytes] = []
    known: list[KnownFolder] = []
    for folder in folders:
        if listed := folder.reliable_stamp():
            known.append((root + folder.prefix, folder.files.copy(), listed))
        else:
            doubted.append(folder.prefix)
    return doubted + [path[len(root) :] for path in changed_among(known, in_parallel)]
