"""Finds one file that tells the present code from a stored version, and remembers it for next time."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from proofrund.kernel.fingerprint.tree import EXTRA, FOLDER, Difference, Leaf, Lookup, Node, differing_leaves
from proofrund.kernel.log.store import NotStoredError, Store

_MAX_REMEMBERED = 4096


class Distinctions:
    def __init__(self, stores: Callable[[], Iterable[Store]]) -> None:
        self._stores = stores
        self._last: dict[str, tuple[bytes, Leaf | None]] = {}
        """For each version, the path that last differed, and what the version has there."""
        self._present: tuple[Node, Lookup] | None = None

    def between(self, digest: str, subject: Node) -> Difference | None:
        """Returns None if the version is the same as `subject`, or its listing was not kept."""
        if last := self._last.get(digest):
            path, was = last
            if (now := self._leaf(subject, path)) != was:
                return Difference.of(path, was, now)
        if len(self._last) >= _MAX_REMEMBERED:
            self._last.clear()
        for store in self._stores():
            with suppress(NotStoredError), store.tree(digest) as then:
                for path, was, now in differing_leaves(then, subject):
                    self._last[digest] = path, was
                    return Difference.of(path, was, now)
                break
        return None

    def _leaf(self, subject: Node, path: bytes) -> Leaf | None:
        if not (present := self._present) or present[0] is not subject:
            present = self._present = subject, Lookup(subject)
        leaf = subject.files().get(path) if path.startswith(EXTRA) else present[1].leaf(path)
        return leaf if leaf and leaf[:1] != FOLDER else None
