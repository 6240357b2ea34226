"""Indexes the folders that a scan covers, and finds those that it must list again."""

from proofrund.kernel.fingerprint.scanned_folder import Folder
from proofrund.kernel.host.stat_workers import KnownFolder, changed_among


class KnownFolders(dict[bytes, Folder]):
    """The folders by their prefix, which is empty for the root and otherwise ends in a slash."""

    def __init__(self, root: bytes) -> None:
        self.root = root
        self.all_ignored: list[bytes] | None = None
        """What `ignored` found. The scan discards it whenever it updates a folder."""

    def nearest(self, path: bytes) -> tuple[Folder | None, bytes]:
        """Returns the deepest known folder above `path`, and the next path component inside it."""
        while path:
            path, slash, name = path.rpartition(b"/")
            if folder := self.get(path + slash):
                return folder, name
        return None, b""

    def is_current(self, folder: Folder) -> bool:
        return self.get(folder.prefix) is folder

    def ignored(self, under: bytes) -> list[bytes]:
        """Returns the ignored paths, relative to the folder `under`.

        A folder's path ends in a slash, and stands for everything in it.
        """
        if self.all_ignored is None:
            self.all_ignored = [
                folder.prefix + name + b"/" * is_folder
                for folder in self.values()
                for name, is_folder in folder.ignored.items()
            ]
        if not under:
            return self.all_ignored.copy()
        top = under + b"/"
        return [path[len(top) :] for path in self.all_ignored if path.startswith(top) and path != top]

    def possibly_changed(self, in_parallel: bool) -> list[bytes]:
        """Returns the prefixes of the folders that may differ from the disk, without listing any.

        Every file of the others has been checked with stat. It modifies nothing, so it needs no lock.
        """
        doubted: list[bytes] = []
        known: list[KnownFolder] = []
        for folder in list(self.values()):
            if listed := folder.reliable_stamp():
                known.append((self.root + folder.prefix, folder.files, listed))
            else:
                doubted.append(folder.prefix)
        return doubted + [path[len(self.root) :] for path in changed_among(known, in_parallel)]
