"""Builds and compares the Merkle tree behind a fingerprint. Each folder is one immutable node.

A folder's listing has one entry per name, in sorted order: a leaf, the name and a NUL. The leaf of a
subfolder holds the digest of its listing, so the root's digest depends on every file.
"""

import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from itertools import starmap
from typing import Literal, NamedTuple, Self

from proofrund.kernel.fingerprint.common_affixes import shared_ends

Leaf = bytes
"""One byte for the kind, then a SHA-256."""

LEAF_SIZE = 33
FILE, EXECUTABLE, SYMLINK, FOLDER = b"f", b"x", b"l", b"d"
UNREADABLE_FILE = b"u" + bytes(32)
UNREADABLE_FOLDER = b"U" + bytes(32)
EXTRA = b"/"
"""The prefix of an extra input's name in a subject's root listing. No real file name can start with it."""

_ENTRY = re.compile(rb"(.{33})([^\0]*)\0", re.DOTALL)
_WHOLE_ENTRIES = re.compile(rb"(?:.{33}[^\0]*+\0)*+", re.DOTALL)
_SHORT_LISTING = 4096


class Node:
    """A folder. Its listing is both what is hashed and what is stored."""

    __slots__ = ("_found_below", "digest", "folders", "listing", "unreadable")

    def __init__(self, listing: bytes, folders: Mapping[bytes, "Node"], unreadable: tuple[bytes, ...] = ()):
        self.listing = listing
        self.digest = sha256(listing).digest()
        self.folders = folders
        self.unreadable = unreadable
        self._found_below: dict[bytes, list[tuple[bytes, Node]]] | None = None

    @classmethod
    def of(cls, files: Mapping[bytes, Leaf], folders: Mapping[bytes, "Node"]) -> Self:
        """Builds a node from its files and subfolders. Empty folders are left out, as in git."""
        folders = {name: node for name, node in folders.items() if node.listing}
        entries = {**files, **{name: FOLDER + node.digest for name, node in folders.items()}}
        listing = b"".join([entries[name] + name + b"\0" for name in sorted(entries)])
        unreadable = [name + b"/" + path for name, node in folders.items() for path in node.unreadable]
        if bytes(32) in listing:
            unreadable += [n for n, leaf in files.items() if leaf in (UNREADABLE_FILE, UNREADABLE_FOLDER)]
        return cls(listing, folders, tuple(sorted(unreadable)))

    def with_replaced(self, name: bytes, old: Leaf, new: Leaf) -> "Node | None":
        """Returns a copy with one file's leaf replaced, or None if the node must be rebuilt with `of`."""
        entry = old + name + b"\0"
        at = self.listing.find(entry)
        is_ambiguous = self.listing.find(entry, at + 1) >= 0  # A name can contain another file's entry.
        if at < 0 or is_ambiguous or self.unreadable or new == UNREADABLE_FILE:
            return None
        return Node(self.listing[:at] + new + self.listing[at + LEAF_SIZE :], self.folders)

    def entries(self) -> dict[bytes, Leaf]:
        return {name: leaf for leaf, name in _ENTRY.findall(self.listing)}

    def files(self) -> dict[bytes, Leaf]:
        return {name: leaf for leaf, name in _ENTRY.findall(self.listing) if leaf[:1] != FOLDER}

    def folders_with(self, ending: bytes) -> list[tuple[bytes, "Node"]]:
        """Returns the path and node of each folder with a name that ends so, and now and then of another.

        Paths are relative to this node, and start with a slash. Asking again visits only what has changed.
        """
        own = [(b"", self)] if ending + b"\0" in self.listing else []  # Caching it would make a cycle.
        if not self.folders:
            return own
        known = self._found_below = self._found_below or {}
        if ending not in known:
            known[ending] = [
                (b"/" + name + path, inner)
                for name, node in self.folders.items()
                for path, inner in node.folders_with(ending)
            ]
        return own + known[ending]

    def walk(self, prefix: bytes = b"") -> Iterator[tuple[bytes, Leaf]]:
        for name, leaf in self.entries().items():
            if leaf[:1] == FOLDER:
                yield from self.folders[name].walk(prefix + name + b"/")
            else:
                yield prefix + name, leaf


EMPTY = Node(b"", {})


class Lookup:
    """Finds paths in a tree, parsing each folder's listing once."""

    def __init__(self, tree: Node) -> None:
        self._tree = tree
        self._entries: dict[bytes, dict[bytes, Leaf]] = {}

    def folder(self, path: bytes) -> Node:
        node = self._tree
        for name in path.split(b"/") if path else ():
            node = node.folders.get(name, EMPTY)
        return node

    def leaf(self, path: bytes) -> Leaf | None:
        folder, _, name = path.rpartition(b"/")
        if folder not in self._entries:
            self._entries[folder] = self.folder(folder).entries()
        return self._entries[folder].get(name)

    def digest(self, path: bytes) -> bytes:
        """Works for a file too. What is absent has the digest of an empty folder."""
        leaf = self.leaf(path)
        return sha256(leaf).digest() if leaf and leaf[:1] != FOLDER else self.folder(path).digest


class Snapshot(NamedTuple):
    head: str | None
    tree: Node


class Difference(NamedTuple):
    kind: Literal["added", "changed", "removed"]
    path: bytes

    @classmethod
    def of(cls, path: bytes, was: Leaf | None, now: Leaf | None) -> Self:
        return cls("changed" if was and now else "added" if now else "removed", path)


def differences(old: Node, new: Node) -> Iterator[Difference]:
    return starmap(Difference.of, differing_leaves(old, new))


def differing_leaves(
    old: Node, new: Node, prefix: bytes = b""
) -> Iterator[tuple[bytes, Leaf | None, Leaf | None]]:
    """Yields each file that differs, with its old and new leaves. It visits only folders that differ."""
    if old.digest == new.digest:
        return
    before, after = _differing_entries(old.listing, new.listing)
    for name in sorted({name for name, _ in before.items() ^ after.items()}):
        was_folder, is_folder = (entries.get(name, b"")[:1] == FOLDER for entries in (before, after))
        was, now = None if was_folder else before.get(name), None if is_folder else after.get(name)
        if was or now:
            yield prefix + name, was, now
        if was_folder or is_folder:
            yield from differing_leaves(
                old.folders[name] if was_folder else EMPTY,
                new.folders[name] if is_folder else EMPTY,
                prefix + name + b"/",
            )


def _differing_entries(old: bytes, new: bytes) -> tuple[dict[bytes, Leaf], dict[bytes, Leaf]]:
    """Parses two listings, skipping their common first and last entries if the folder is large."""
    start = tail = 0
    if len(old) > _SHORT_LISTING:
        first, last = shared_ends(old, new)
        start = _last_boundary(old, 0, first)
        # A digest may hold a NUL, so an entry's end can only be found from the front.
        entry = _ENTRY.match(old, _last_boundary(old, start, len(old) - last))
        tail = len(old) - entry.end() if entry else 0
        if _last_boundary(new, start, len(new) - tail) != len(new) - tail:
            tail = 0
    before, after = (_ENTRY.findall(listing, start, len(listing) - tail) for listing in (old, new))
    return {name: leaf for leaf, name in before}, {name: leaf for leaf, name in after}


def _last_boundary(listing: bytes, start: int, end: int) -> int:
    whole = _WHOLE_ENTRIES.match(listing, start, end)
    return whole.end() if whole else start
