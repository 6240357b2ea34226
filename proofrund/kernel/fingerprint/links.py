"""Adds to a check's inputs the covered files that its symlinks lead to."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from proofrund.kernel.fingerprint.tree import EMPTY, FOLDER, SYMLINK, Leaf, Lookup, Node
from proofrund.kernel.fingerprint.tree_edits import with_files

LinkText = Callable[[bytes, Leaf], bytes | None]
"""Returns the text of the symlink with this path and leaf, or None if that version is gone."""

_MAX_LINKS_IN_A_PATH = 40  # As in Linux. It ends a loop.


class _TextGoneError(Exception):
    pass


class LinkFollower:
    """Follows symlinks within a tree rather than on disk, so it works for staged code too."""

    def __init__(self, root: bytes, link_text: LinkText) -> None:
        self._root = root.rstrip(b"/") + b"/"
        self._link_text = link_text
        self._texts: dict[Leaf, bytes] = {}
        self._links_below: dict[bytes, tuple[Leaf, list[bytes]]] = {}
        self._tree_digest = b""
        self._parts: tuple[bytes, dict[bytes, Leaf]] = b"", {}
        self._widened = EMPTY

    def widen(self, inputs: Node, links: Sequence[bytes], tree: Node) -> Node:
        """Returns `inputs`, a part of `tree`, with all that these links in it reach."""
        if tree.digest == self._tree_digest:
            return self._widened
        files = Lookup(tree)
        try:
            reached = self._reached(links, files)
        except _TextGoneError:  # The link changed after the snapshot, and may have led anywhere.
            return tree
        if (inputs.digest, reached) != self._parts:
            added = {path: leaf for path, leaf in reached.items() if leaf[:1] != FOLDER}
            for folder in reached.keys() - added.keys():
                added.update(_files_below(folder, files))
            self._parts, self._widened = (inputs.digest, reached), with_files(inputs, added)
        self._tree_digest = tree.digest
        return self._widened

    def _reached(self, links: Sequence[bytes], files: Lookup) -> dict[bytes, Leaf]:
        reached: dict[bytes, Leaf] = {}
        waiting = list(links)
        while waiting:
            for path, leaf in self._resolve(waiting.pop(), files):
                if leaf[:1] == FOLDER and path not in reached:
                    waiting += self._links_in(path, leaf, files)
                reached[path] = leaf
        return reached

    def _links_in(self, folder: bytes, leaf: Leaf, files: Lookup) -> list[bytes]:
        if self._links_below.get(folder, (b"",))[0] != leaf:
            links = [path for path, inner in _files_below(folder, files) if inner[:1] == SYMLINK]
            self._links_below[folder] = leaf, links
        return self._links_below[folder][1]

    def _resolve(self, link: bytes, files: Lookup) -> Iterator[tuple[bytes, Leaf]]:
        """Yields each covered link on the way from `link`, and the covered file or folder at the end."""
        at, names, followed = self._root, link.split(b"/")[::-1], 0
        while names:
            place = os.path.normpath(os.path.join(at, names.pop()))
            path, text = self._inside(place), None
            if path is None:
                with suppress(OSError):  # A link outside the worktree may lead back into it.
                    text = os.readlink(place)
            elif (leaf := files.leaf(path)) and leaf[:1] == SYMLINK:
                yield path, leaf
                text = self._text(path, leaf)
            if text is None:
                at = place
            elif (followed := followed + 1) > _MAX_LINKS_IN_A_PATH:
                return
            else:
                names += text.split(b"/")[::-1]
                at = b"/" if text.startswith(b"/") else at
        if (path := self._inside(at)) == b"":
            yield path, FOLDER + files.folder(path).digest
        elif path and (leaf := files.leaf(path)):
            yield path, leaf

    def _inside(self, place: bytes) -> bytes | None:
        return place[len(self._root) :] if (place + b"/").startswith(self._root) else None

    def _text(self, path: bytes, leaf: Leaf) -> bytes:
        if leaf not in self._texts:
            if (text := self._link_text(path, leaf)) is None:
                raise _TextGoneError
            self._texts[leaf] = text
        return self._texts[leaf]


def _files_below(folder: bytes, files: Lookup) -> Iterator[tuple[bytes, Leaf]]:
    return files.folder(folder).walk(folder + b"/" if folder else b"")
