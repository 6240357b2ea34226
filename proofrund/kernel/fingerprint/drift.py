"""Tracks which files differ from the code that a receipt was made for.

Each update compares only with the previous tree, so its cost depends on the last edit and not on all edits.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from proofrund.kernel.fingerprint.tree import EXTRA, Difference, Leaf, Node, differing_leaves


class Drift(NamedTuple):
    """The differences between a starting tree and `tree`. `Drift(tree)` starts with none."""

    tree: Node
    moved: Mapping[bytes, tuple[Leaf | None, Difference]] = {}
    """For each file that differs: its leaf in the starting tree, and how it differs."""
    differences: Sequence[Difference] = ()

    def to(self, tree: Node) -> "Drift":
        """Returns the drift from the same starting tree to a newer `tree`."""
        if tree.digest == self.tree.digest:
            return self._replace(tree=tree)
        moved = dict(self.moved)
        for path, was, now in differing_leaves(self.tree, tree):
            first = moved.pop(path)[0] if path in moved else was
            if first != now:
                moved[path] = first, Difference.of(path.removeprefix(EXTRA), first, now)
        # A file may be both covered and an extra input.
        return Drift(tree, moved, list(dict.fromkeys([moved[path][1] for path in sorted(moved)])))
