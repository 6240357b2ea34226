"""Makes a scratch copy's files match a tree, and finds out what commands then changed."""

import os
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EXECUTABLE, LEAF_SIZE, SYMLINK, Leaf, Node
from proofrund.kernel.host import files
from proofrund.kernel.host.folders import stat_entries
from proofrund.kernel.host.spelling import has_other_spellings
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.disk import FOLDER_MODE, create, ensure_folder, link_text, remove
from proofrund.kernel.text import printable

_A_FOLDER = b""
_Stamps = dict[bytes, bytes]
Sweep = dict[bytes, _Stamps]
"""The stamps of the entries in each folder that we made, by the folder's path with a trailing slash."""


class _Written(msgspec.Struct, array_like=True):
    """A folder as we left it. A file with the same stamp still has the listing's content."""

    listing: bytes
    stamps: _Stamps


class Contents:
    """Tracks the files written to a copy, so that only those that differ are written again.

    The saved state may be out of date by any amount, since a file is trusted only while its stamp matches.
    """

    def __init__(self, path: bytes, state_file: bytes, archive: Archive) -> None:
        self._base = path + b"/"
        self._state_file = state_file
        self._archive = archive
        self._written: dict[bytes, _Written] = {}
        self._unsaved = False
        with suppress(msgspec.DecodeError):
            stored = files.contents(state_file) or b""
            self._written = msgspec.msgpack.decode(stored, type=dict[bytes, _Written])

    def save(self) -> None:
        if self._unsaved:
            with suppress(OSError):  # only speed depends on it
                files.write_atomically(self._state_file, msgspec.msgpack.encode(self._written))

    def sweep(self) -> Sweep:
        """Returns the current stamps in the folders that we made, and restores those folders' modes."""
        ensure_folder(self._base[:-1])
        seen: Sweep = {}
        pending = [b""]
        while pending:
            prefix = pending.pop()
            seen[prefix] = stamps = {}
            for name, info in stat_entries(self._base + prefix):
                if not stat.S_ISDIR(info.st_mode):
                    stamps[name] = files.stamp(info)
                    continue
                stamps[name] = _A_FOLDER
                if (inner := prefix + name + b"/") in self._written:
                    if stat.S_IMODE(info.st_mode) != FOLDER_MODE:
                        os.chmod(self._base + prefix + name, FOLDER_MODE)
                    pending.append(inner)
        return seen

    def become(
        self, tree: Node, seen: Sweep, kept_paths: Collection[bytes], raise_if_abandoned: Callable[[], None]
    ) -> None:
        """Makes the copy hold the tree's files and nothing else, except for `kept_paths`."""
        written: dict[bytes, _Written] = {}
        missing: list[tuple[bytes, Leaf]] = []

        def visit(node: Node, prefix: bytes) -> None:
            found, before = seen.get(prefix, {}), self._written.get(prefix)
            if before and before.listing == node.listing and before.stamps == found:
                written[prefix] = before
            else:
                wanted = node.files()
                intact = self._intact(prefix, found)
                stamps = {name: found[name] for name, leaf in wanted.items() if intact.get(name) == leaf}
                stamps |= {name: _A_FOLDER for name in node.folders if prefix + name + b"/" in seen}
                for name in found.keys() - stamps.keys():
                    if prefix + name not in kept_paths or prefix + name + b"/" in seen:
                        remove(self._base + prefix + name)
                for name in node.folders.keys() - stamps.keys():
                    ensure_folder(self._base + prefix + name)
                    stamps[name] = _A_FOLDER
                missing.extend([(prefix + name, leaf) for name, leaf in wanted.items() if name not in stamps])
                written[prefix] = _Written(node.listing, stamps)
                self._unsaved |= written[prefix] != before
            for name, inner in node.folders.items():
                visit(inner, prefix + name + b"/")

        visit(tree, b"")
        for path, leaf, data in self._archive.read_all(missing):
            raise_if_abandoned()
            folder, slash, name = path.rpartition(b"/")
            try:
                written[folder + slash].stamps[name] = files.stamp(self._write(path, leaf, data))
            except FileExistsError:
                if not has_other_spellings(self._base + path):
                    raise
                raise ProofRunError(
                    f"this code has {printable(path)} in two spellings, which this file system takes for one "
                    "file; rename or remove one of them with git"
                ) from None
        self._written = written

    def changed_paths(self, seen: Sweep) -> Iterator[bytes]:
        """Yields the paths of the tree's files that were changed or removed."""
        for prefix, before in self._written.items():
            if (found := seen.get(prefix, {})) != before.stamps:
                for name, leaf in Node(before.listing, {}).files().items():
                    if name not in found or (
                        found[name] != before.stamps.get(name) and self._leaf_at(prefix + name) != leaf
                    ):
                        yield prefix + name

    def additions(self, seen: Sweep) -> Iterator[tuple[bytes, bool]]:
        """Yields each new path, and whether it is a folder. The contents of new folders are not listed."""
        for prefix, before in self._written.items():
            for name, stamp in seen.get(prefix, {}).items():
                was = before.stamps.get(name)
                if was is None or (was == _A_FOLDER) != (stamp == _A_FOLDER):
                    yield prefix + name, stamp == _A_FOLDER

    def _intact(self, prefix: bytes, found: _Stamps) -> dict[bytes, Leaf]:
        before = self._written.get(prefix, _Written(b"", {}))
        leaves = Node(before.listing, {}).files()
        return {n: leaf for n, leaf in leaves.items() if n in found and found[n] == before.stamps.get(n)}

    def _leaf_at(self, path: bytes) -> Leaf | None:
        with suppress(OSError):
            if reading := files.read(self._base + path, os.lstat(self._base + path)):
                return reading[:LEAF_SIZE]
        return None

    def _write(self, path: bytes, leaf: Leaf, data: bytes) -> os.stat_result:
        if leaf[:1] != SYMLINK:
            return create(self._base + path, data, 0o777 if leaf[:1] == EXECUTABLE else 0o666)
        os.symlink(link_text(self._archive.root, path, data), self._base + path)
        return os.lstat(self._base + path)
