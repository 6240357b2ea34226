"""How far the code has moved from a receipt's, worked out from the last edit instead of from all of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from proofrund.kernel.fingerprint.tree import EXTRA, Difference, Leaf, Node, differing_leaves


class Drift(NamedTuple):
    """`Drift(tree)` has yet to move."""

    tree: Node
    moved: Mapping[bytes, tuple[Leaf | None, Difference]] = {}
    """For each file that differs: what it was at the start, and how it differs."""
    differences: Sequence[Difference] = ()

    def to(self, tree: Node) -> "Drift":
        if tree.digest == self.tree.digest:
            return self._replace(tree=tree)
        moved = dict(self.moved)
        for path, was, now in differing_leaves(self.tree, tree):
            first = moved.pop(path)[0] if path in moved else was
            if first != now:
                moved[path] = first, Difference.of(path.removeprefix(EXTRA), first, now)
        # A file may be both covered and an extra input.
        return Drift(tree, moved, list(dict.fromkeys([moved[path][1] for path in sorted(moved)])))
