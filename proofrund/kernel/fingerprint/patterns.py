"""Matches a config's gitignore-style patterns against paths, and narrows trees to the matching files."""

import posixpath
import re
import threading
from collections.abc import Iterable
from weakref import WeakValueDictionary

from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.tree import FOLDER, SYMLINK, UNREADABLE_FOLDER, Lookup, Node
from proofrund.kernel.fingerprint.wildcards import compiled, exact_paths, trimmed

_SHARED: "WeakValueDictionary[tuple[str, ...], Selection]" = WeakValueDictionary()
_SHARED_LOCK = threading.Lock()


def from_root(patterns: Iterable[str], folder: str) -> tuple[str, ...]:
    """Rewrites patterns typed in `folder` so that they mean the same at the worktree's root."""
    base = re.sub(r"([][*?\\ ])", r"\\\1", folder)
    rewritten = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        body = trimmed(pattern.removeprefix(negation))
        anywhere = "" if "/" in body.rstrip("/") or body.rstrip("/") in (".", "..") else "**"
        path = posixpath.normpath(posixpath.join(base, anywhere, body.lstrip("/")))
        if path.partition("/")[0] == "..":
            raise ConfigError(f"the pattern {pattern} leads out of the repository")
        only_folders = "/" if body.endswith("/") else ""
        rewritten.append(negation + ("**" if path == "." else f"/{path}{only_folders}"))
    return tuple(rewritten)


class Patterns:
    """An ordered list of patterns. The last one that matches a path, or a folder above it, decides."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns
        self._has_exceptions = any(pattern.startswith("!") for pattern in patterns)
        # A monorepo's checks each leave out many folders by name, so those are looked up, not tried in turn.
        self._last_by_exact_path: dict[bytes, int] = {}
        self._wildcards: list[tuple[int, re.Pattern[bytes]]] = []
        for index, pattern in enumerate(patterns):
            if paths := exact_paths(pattern.removeprefix("!")):
                self._last_by_exact_path |= dict.fromkeys(paths, index)
            else:
                self._wildcards.append((index, compiled(pattern.removeprefix("!"))))
        self._above_exact_paths = {
            path[: slash.end()]
            for path in self._last_by_exact_path
            for slash in re.finditer(b"/(?=.)", path, re.DOTALL)
        }
        self._last_by_folder = {b"": -1}

    def match(self, path: bytes) -> bool:
        if not self.patterns:
            return False
        last = self._last_matching(path)
        return last >= 0 and not self.patterns[last].startswith("!")

    def _last_matching(self, path: bytes) -> int:
        folder = path[: path.rstrip(b"/").rfind(b"/") + 1]
        if folder not in self._last_by_folder:
            self._last_by_folder[folder] = self._last_matching(folder)
        last = max(self._last_by_folder[folder], self._last_by_exact_path.get(path, -1))
        for index, regex in reversed(self._wildcards):
            if index < last:
                break
            if regex.fullmatch(path):
                return index
        return last

    def wildcards_within(self, folder: bytes) -> tuple[str, ...] | None:
        """Returns patterns that mean the same within this folder, and have no plain paths.

        Returns None if a plain path lies within it. The folder's path ends in a slash.
        """
        if folder in self._above_exact_paths:
            return None
        last = self._last_matching(folder)
        later = (self.patterns[index] for index, _ in self._wildcards if index > last)
        return ("**", *later) if self.match(folder) else tuple(later)

    @property
    def has_plain_paths(self) -> bool:
        return bool(self._last_by_exact_path)

    def may_match_under(self, folder: bytes) -> bool:
        """False only if no pattern can match the folder or anything in it. Patterns start at the root."""
        starts = [
            re.split(r"[][*?\\]", pattern)[0].lstrip("/") for pattern in self.patterns if pattern[:1] != "!"
        ]
        path = folder.decode(errors="surrogateescape") + "/"
        return any(start.startswith(path) or path.startswith(start) for start in starts)

    def match_all_under(self, folder: bytes) -> bool:
        """True if everything in the folder is certain to match."""
        return not self._has_exceptions and self.match(folder + b"/")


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
