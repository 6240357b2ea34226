"""Holds the old and the new version of a changed source file, parsed."""

from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from proofrund.canary.mutation.changed_lines import LineChanges
from proofrund.fix.generality.values import STRINGS
from proofrund.fix.inline_tests import with_tests_of
from proofrund.kernel import syntax
from proofrund.kernel.syntax import line_of, node_types, parts, text_of, walk

FUNCTIONS = node_types(
    "function_definition function_declaration method_definition method_declaration function_item"
    " function_expression arrow_function"
)

Tokens = list[tuple[str, int, str]]
"""Each node's type and number of parts, and its text if it has no structure."""


class SourceFile:
    """Two versions of a source file. Both hold the new inline tests, which are no part of the fix."""

    def __init__(self, path: bytes, old: bytes, new: bytes, lines: LineChanges) -> None:
        self.path, self.old, self.new, self.lines = path, old, new, lines
        self.language = syntax.language_of(path)
        self.old_code = syntax.parse(path, with_tests_of(path, old, b""))
        self.new_root = syntax.parse(path, new)

    @cached_property
    def added_nodes(self) -> list[Node]:
        """The nodes that begin on a new line, less comments and docstrings."""
        nodes = walk(self.new_root, lambda node: is_prose(node) or not self.touches(node))
        return [node for node in nodes if line_of(node) in self.lines.added]

    @cached_property
    def changed_nodes(self) -> list[Node]:
        """The nodes that span a new line."""
        return list(walk(self.new_root, lambda node: not self.touches(node)))

    def parent_of(self, node: Node) -> Node:
        """Returns the parent of a new node. `Node.parent` searches from the root, and so is slow."""
        return self._parents.get(node, node)

    def around(self, node: Node) -> Iterator[Node]:
        """Yields the nodes around a new node, innermost first."""
        while node in self._parents:
            yield (node := self._parents[node])

    def is_in_function(self, node: Node) -> bool:
        return any(each.type in FUNCTIONS for each in self.around(node))

    @cached_property
    def _parents(self) -> dict[Node, Node]:
        return {child: node for node in self.changed_nodes for child in node.children}

    def touches(self, node: Node) -> bool:
        return not self.lines.added.isdisjoint(range(line_of(node), node.end_point[0] + 2))

    def tokens(self, text: bytes) -> Tokens:
        """Returns a version's code without its comments and layout."""
        nodes = walk(syntax.parse(self.path, text), lambda node: node.type.endswith("comment"))
        return [
            (node.type, len(parts(node)), text_of(node) * (node.type in STRINGS or not node.children))
            for node in nodes
        ]


def is_prose(node: Node) -> bool:
    is_docstring = node.type == "expression_statement" and [each.type for each in parts(node)] == ["string"]
    return is_docstring or node.type.endswith("comment")
