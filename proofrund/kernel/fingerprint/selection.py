"""Narrows trees to the files that match a check's `inputs`."""

import threading
from weakref import WeakValueDictionary

from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import FOLDER, SYMLINK, UNREADABLE_FOLDER, Lookup, Node

_SHARED: "WeakValueDictionary[tuple[str, ...], Selection]" = WeakValueDictionary()
_SHARED_LOCK = threading.Lock()


class Selection:
    """Narrows trees to the files that match. Folders that did not change are not matched again."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = Patterns(patterns)
        self._narrowed: dict[bytes, tuple[bytes, Node]] = {}
        self._links: dict[bytes, list[bytes]] = {}
        self._last_match: dict[str, bytes] = {}
        self._shared: dict[tuple[str, ...], Selection] = {}  # Keeps its entries of `_SHARED` alive.

    @property
    def links(self) -> list[bytes]:
        """The paths of the symlinks in the tree that `narrow` last returned."""
        return self._links[b""]

    def narrow(self, node: Node, prefix: bytes = b"") -> Node:
        known = self._narrowed.get(prefix)
        if known and known[0] == node.digest:
            return known[1]
        files = {
            name: leaf
            for name, leaf in node.files().items()
            if leaf == UNREADABLE_FOLDER or self.patterns.match(prefix + name)  # It may contain a match.
        }
        folders = {
            name: self._narrow_folder(child, prefix + name + b"/") for name, child in node.folders.items()
        }
        narrowed = Node.of(files, folders)
        self._narrowed[prefix] = node.digest, narrowed
        self._links[prefix] = [prefix + name for name, leaf in files.items() if leaf[:1] == SYMLINK]
        self._links[prefix] += [link for name in folders for link in self._links[prefix + name + b"/"]]
        return narrowed

    def _narrow_folder(self, node: Node, prefix: bytes) -> Node:
        """A monorepo's checks differ only in the folders that they name, so they share the work in each."""
        known = self._narrowed.get(prefix)
        if known and known[0] == node.digest:
            return known[1]
        wildcards = self.patterns.wildcards_within(prefix) if self.patterns.has_plain_paths else None
        if wildcards is None:
            return self.narrow(node, prefix)
        with _SHARED_LOCK:
            shared = self._shared[wildcards] = _SHARED.get(wildcards) or Selection(wildcards)
            _SHARED[wildcards] = shared
            narrowed = shared.narrow(node, prefix)
            self._narrowed[prefix], self._links[prefix] = (node.digest, narrowed), shared._links[prefix]
        return narrowed

    def finds(self, pattern: str, tree: Node) -> bool:
        """True if this one pattern matches any file."""
        last = self._last_match.get(pattern)
        if last and (Lookup(tree).leaf(last) or FOLDER)[:1] != FOLDER:
            return True
        single = Patterns((pattern,))
        self._last_match[pattern] = next((path for path, _ in tree.walk() if single.match(path)), b"")
        return bool(self._last_match[pattern])
