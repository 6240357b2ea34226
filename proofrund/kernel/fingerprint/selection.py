"""Narrows trees to the files that match a check's `inputs`."""

from typing import NamedTuple
from weakref import WeakValueDictionary

from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import FOLDER, SYMLINK, UNREADABLE_FOLDER, Lookup, Node

_SHARED: "WeakValueDictionary[tuple[str, ...], Selection]" = WeakValueDictionary()


class _Narrowed(NamedTuple):
    """What matches in one version of a folder. It is stored in one step, so threads can share it."""

    source_digest: bytes
    node: Node
    links: list[bytes]


class Selection:
    """Narrows trees to the files that match. Folders that did not change are not matched again."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = Patterns(patterns)
        self._known: dict[bytes, _Narrowed] = {}
        self._last_match: dict[str, bytes] = {}
        self._shared: dict[tuple[str, ...], Selection] = {}  # Keeps its entries of `_SHARED` alive.

    @property
    def links(self) -> list[bytes]:
        """The paths of the symlinks in the tree that `narrow` last returned."""
        return self._known[b""].links

    def narrow(self, tree: Node) -> Node:
        return self._narrow(tree, b"").node

    def _narrow(self, node: Node, prefix: bytes) -> _Narrowed:
        found = self._known.get(prefix)
        if not found or found.source_digest != node.digest:
            shared = self._shared_within(prefix)
            found = shared._narrow(node, prefix) if shared else self._match_entries(node, prefix)
            self._known[prefix] = found
        return found

    def _shared_within(self, prefix: bytes) -> "Selection | None":
        """A monorepo's checks differ only in the folders that they name, so they share the work in each."""
        patterns = self.patterns
        wildcards = patterns.wildcards_within(prefix) if prefix and patterns.has_plain_paths else None
        if wildcards is None:
            return None
        shared = self._shared[wildcards] = _SHARED[wildcards] = _SHARED.get(wildcards) or Selection(wildcards)
        return shared

    def _match_entries(self, node: Node, prefix: bytes) -> _Narrowed:
        files = {
            name: leaf
            for name, leaf in node.files().items()
            if leaf == UNREADABLE_FOLDER or self.patterns.match(prefix + name)  # It may contain a match.
        }
        links = [prefix + name for name, leaf in files.items() if leaf[:1] == SYMLINK]
        folders = {}
        for name, child in node.folders.items():
            _, folders[name], inner_links = self._narrow(child, prefix + name + b"/")
            links += inner_links
        return _Narrowed(node.digest, Node.of(files, folders), links)

    def finds(self, pattern: str, tree: Node) -> bool:
        """True if this one pattern matches any file."""
        last = self._last_match.get(pattern)
        if last and (Lookup(tree).leaf(last) or FOLDER)[:1] != FOLDER:
            return True
        single = Patterns((pattern,))
        self._last_match[pattern] = next((path for path, _ in tree.walk() if single.match(path)), b"")
        return bool(self._last_match[pattern])
