"""Holds what a scan remembers about one folder."""

import os
from collections.abc import Iterator

from proofrund.kernel.fingerprint.covered_paths import Scope
from proofrund.kernel.fingerprint.tree import LEAF_SIZE, UNREADABLE_FOLDER, Node
from proofrund.kernel.host.file_systems import stamps_folders
from proofrund.kernel.host.files import Reading, all_hold


class Folder:
    __slots__ = (
        "files",
        "folders",
        "has_stamps",
        "identity",
        "ignored",
        "is_linked_worktree",
        "listed",
        "node",
        "parent",
        "prefix",
        "readable",
        "rules",
        "scope",
    )

    def __init__(self, prefix: bytes, parent: "Folder | None", scope: Scope, info: os.stat_result) -> None:
        self.prefix = prefix
        self.parent = parent
        self.scope = scope
        self.identity = identity(info)
        self.has_stamps: bool = (  # Whether its file system changes its stamp along with its entries.
            parent.has_stamps
            if parent and parent.identity[0] == info.st_dev
            else stamps_folders(scope.repository.top + b"/" + prefix[len(scope.prefix) :])
        )
        self.files: dict[bytes, Reading] = {}
        self.folders: dict[bytes, Folder] = {}
        self.ignored: dict[bytes, bool] = {}  # For each ignored name, whether it was a folder then.
        self.rules: Reading | None = None  # Its .gitignore, which applies even if it is not covered.
        self.readable = True
        self.is_linked_worktree = False  # Such a folder is watched for its `.git`, and counts as empty.
        self.listed: bytes | None = None  # Its stamp when it was listed, while that listing is all we know.
        self.node: Node | None = None

    def covers(self, name: bytes, is_folder: bool) -> bool:
        return name in self.folders if is_folder else len(self.files.get(name, b"")) > LEAF_SIZE

    def knows(self, name: bytes) -> bool:
        return name in self.files or name in self.folders or name in self.ignored

    def reliable_stamp(self) -> bytes | None:
        """Returns the folder's stamp when it was listed, if that and its files' stamps show every change."""
        covered_rules = self.files.get(b".gitignore", b"")[LEAF_SIZE:]
        if covered_rules != (self.rules or b"")[LEAF_SIZE:] or b".gitignore" in self.ignored:
            return None
        return self.listed if self.has_stamps else None

    def has_same_listing(self, root: bytes) -> bool:
        """True if the folder's names and ignore rules are certainly as they were when it was listed."""
        rules = {b".gitignore": self.rules} if self.rules else {}
        return bool(listed := self.reliable_stamp()) and all_hold(root + self.prefix, rules, listed)

    def keep(self, name: bytes, reading: Reading, is_one_of_few: bool) -> None:
        """Stores a file's new reading.

        When few files changed, the listing is patched, which in a large folder is faster than a rebuild.
        """
        old, new = self.files.get(name, b"")[:LEAF_SIZE], reading[:LEAF_SIZE]
        self.files[name] = reading
        if old != new:
            patched = self.node.with_replaced(name, old, new) if self.node and old and is_one_of_few else None
            self.invalidate()
            self.node = patched

    def invalidate(self) -> None:
        """Discards the cached tree nodes of this folder and of its ancestors."""
        folder: Folder | None = self
        while folder and folder.node:
            folder.node, folder = None, folder.parent

    def tree(self) -> Node:
        if self.node is None:
            leaves = {name: reading[:LEAF_SIZE] for name, reading in self.files.items()}
            leaves |= {name: UNREADABLE_FOLDER for name, child in self.folders.items() if not child.readable}
            self.node = Node.of(leaves, {name: child.tree() for name, child in self.folders.items()})
        return self.node

    def with_descendants(self) -> Iterator["Folder"]:
        yield self
        for child in self.folders.values():
            yield from child.with_descendants()


Found = tuple[Folder, bytes, os.stat_result]
"""An entry of a folder: its name, and what stat said of it."""


def identity(info: os.stat_result) -> tuple[int, ...]:
    """Returns a value that changes when a folder is replaced, or may have become readable or unreadable."""
    return info.st_dev, info.st_ino, info.st_mode, info.st_uid, info.st_gid
