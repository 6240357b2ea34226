"""What a scan remembers of one folder."""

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
        self.ignored: dict[bytes, bool] = {}  # by name: was it a folder when that was decided?
        self.rules: Reading | None = None  # its .gitignore, which counts even if it is not covered
        self.readable = True
        self.listed: bytes | None = None  # its own stamp when it was last listed, if that can be trusted
        self.node: Node | None = None

    def covers(self, name: bytes, is_folder: bool) -> bool:
        return name in self.folders if is_folder else len(self.files.get(name, b"")) > LEAF_SIZE

    def looks_unchanged(self, root: bytes) -> bool:
        """The quickest sweep, which counts on a new name to move the folder's stamp."""
        if self.rules and b".gitignore" not in self.files:
            return False
        path = root + self.prefix
        return bool(self.listed) and stamp_at(path) == self.listed and all_hold(path, self.files.copy())

    def keep(self, name: bytes, reading: Reading, is_alone: bool) -> None:
        """A lone change is patched into the listing, which in a large folder beats making it anew."""
        old, new = self.files.get(name, b"")[:LEAF_SIZE], reading[:LEAF_SIZE]
        self.files[name] = reading
        if old != new:
            patched = self.node.with_replaced(name, old, new) if self.node and old and is_alone else None
            self.outdate()
            self.node = patched

    def outdate(self) -> None:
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
    """Changes when a folder is replaced, or may have become readable or unreadable."""
    return info.st_dev, info.st_ino, info.st_mode, info.st_uid, info.st_gid
