"""Holds what the probes of all languages share: their settings, and a way to edit around syntax nodes."""

from collections.abc import Collection
from typing import NamedTuple

from tree_sitter import Node

from proofrund.fix.generality.observations import Plan


class Setting(NamedTuple):
    folder: str
    """Holds the runtimes and the plan, and receives the observations."""
    plan: Plan
    titles: Collection[str]
    """The names of the tests that failed on the unfixed code."""
    seconds: float
    """The time limit of one trial."""


class Edits:
    """Collects edits to a node's text. Add those of outer nodes first, so that they nest."""

    def __init__(self, root: Node, text: bytes) -> None:
        self._root, self._text = root, text
        self._edits: list[tuple[int, int, int, str]] = []

    def wrap(self, node: Node, before: str, after: str = "") -> None:
        self.span(node.start_byte, node.end_byte, before, after)

    def span(self, start: int, end: int, before: str, after: str = "") -> None:
        order = len(self._edits) + 1
        self._edits += [(start, order, start, before), (end, -order, end, after)]

    def insert(self, at: int, text: str) -> None:
        self._edits.append((at, len(self._edits) + 1, at, text))

    def replace(self, start: int, end: int, text: str) -> None:
        """Replaces a stretch of text, and drops any edit inside it."""
        self._edits.append((start, len(self._edits) + 1, end, text))

    def result(self) -> bytes:
        is_whole = self._root.parent is None
        at, stop = (0, len(self._text)) if is_whole else (self._root.start_byte, self._root.end_byte)
        pieces = []
        for start, _, end, text in sorted(self._edits):
            if start >= at:
                pieces += [self._text[at:start], text.encode()]
                at = end
        return b"".join([*pieces, self._text[at:stop]])
