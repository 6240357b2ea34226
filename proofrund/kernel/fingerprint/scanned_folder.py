"""Holds what a scan remembers about one folder."""

import os
from collections.abc import Iterator

from proofrund.kernel.fingerprint.covered_paths import Scope
from proofrund.kernel.fingerprint.tree import LEAF_SIZE, UNREADABLE_FOLDER, Node
from proofrund.kernel.host.files import Reading, all_hold, stamp_at


class Folder:
    __slots__ = (
        "files",
        "folders",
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
        self.files: dict[bytes, Reading] = {}
        self.folders: dict[bytes, Folder] = {}
        self.ignored: dict[bytes, bool] = {}  # For each ignored name, whether it was a folder then.
        self.rules: Reading | None = None  # Its .gitignore, which applies even if it is not covered.
        self.readable = True
        self.is_linked_worktree = False  # Such a folder is watched for its `.git`, and counts as empty.
        self.listed: bytes | None = None  # Its stamp when it was last listed, if that can be trusted.
        self.node: Node | None = None

    def covers(self, name: bytes, is_folder: bool) -> bool:
        return name in self.folders if is_folder else len(self.files.get(name, b"")) > LEAF_SIZE

    def looks_unchanged(self, root: bytes) -> bool:
        """True if the stamps of the folder and of its files are unchanged.

        It does not list the folder, and relies on a new entry changing the folder's stamp.
        """
        if self.rules and b".gitignore" not in self.files:
            return False
        path = root + self.prefix
        return bool(self.listed) and stamp_at(path) == self.listed and all_hold(path, self.files.copy())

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


def identity(info: os.stat_result) -> tuple[int, ...]:
    """Returns a value that changes when a folder is replaced, or may have become readable or unreadable."""
    return info.st_dev, info.st_ino, info.st_mode, info.st_uid, info.st_gid
