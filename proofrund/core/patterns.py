"""Gitignore-style patterns from a config, and the part of a tree that they select."""

import posixpath
import re
from collections.abc import Iterable

from proofrund.core.tree import UNREADABLE_FOLDER, Lookup, Node


def from_root(patterns: Iterable[str], folder: str) -> tuple[str, ...]:
    """Rewrite patterns typed in `folder` so that they mean the same at the worktree's root."""
    base = re.sub(r"([][*?\\])", r"\\\1", folder)
    rewritten = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        body = pattern.removeprefix(negation)
        anywhere = "" if "/" in body.rstrip("/") or body.rstrip("/") in (".", "..") else "**"
        path = posixpath.normpath(posixpath.join("/", base, anywhere, body.lstrip("/")))
        rewritten.append(negation + ("**" if path == "/" else path + "/" * body.endswith("/")))
    return tuple(rewritten)


class Patterns:
    def __init__(self, patterns: tuple[str, ...]) -> None:
        self.patterns = patterns
        self._has_exceptions = any(pattern.startswith("!") for pattern in patterns)
        if patterns:
            from pathspec import GitIgnoreSpec  # slow to import, and most configs have no patterns

            self._spec = GitIgnoreSpec.from_lines(patterns)

    def match(self, path: bytes) -> bool:
        return bool(self.patterns) and self._spec.match_file(path.decode(errors="surrogateescape"))

    def match_all_under(self, folder: bytes) -> bool:
        return not self._has_exceptions and self.match(folder + b"/")


class Selection:
    """Narrows trees to the files that match. Folders that did not change are not matched again."""

    def __init__(self, patterns: tuple[str, ...]) -> None:
        self._patterns = Patterns(patterns)
        self._narrowed: dict[bytes, tuple[bytes, Node]] = {}
        self._last_match: dict[str, bytes] = {}

    def narrow(self, node: Node, prefix: bytes = b"") -> Node:
        known = self._narrowed.get(prefix)
        if known and known[0] == node.digest:
            return known[1]
        files = {
            name: leaf
            for name, leaf in node.files().items()
            if leaf == UNREADABLE_FOLDER or self._patterns.match(prefix + name)  # it may hide a match
        }
        folders = {name: self.narrow(child, prefix + name + b"/") for name, child in node.folders.items()}
        narrowed = Node.of(files, folders)
        self._narrowed[prefix] = node.digest, narrowed
        return narrowed

    def finds(self, pattern: str, tree: Node) -> bool:
        """Whether this one pattern matches any file."""
        if (last := self._last_match.get(pattern)) and Lookup(tree).leaf(last):
            return True
        single = Patterns((pattern,))
        self._last_match[pattern] = next((path for path, _ in tree.walk() if single.match(path)), b"")
        return bool(self._last_match[pattern])
