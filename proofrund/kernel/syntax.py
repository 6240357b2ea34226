"""Parses source files with tree-sitter. A grammar is imported when it is first needed."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from importlib import import_module
from itertools import islice

from tree_sitter import Language, Node, Parser

PYTHON, JAVASCRIPT, GO, RUST = "python", "javascript", "go", "rust"
MAX_TOKENS = 750_000
_CLOSE = 6
_BY_SUFFIX = {
    b".py": (PYTHON, "python:language"),
    **dict.fromkeys((b".js", b".mjs", b".cjs", b".jsx"), (JAVASCRIPT, "javascript:language")),
    **dict.fromkeys((b".ts", b".mts", b".cts"), (JAVASCRIPT, "typescript:language_typescript")),
    b".tsx": (JAVASCRIPT, "typescript:language_tsx"),
    b".go": (GO, "go:language"),
    b".rs": (RUST, "rust:language"),
}


def language_of(path: bytes) -> str:
    """Returns the file's language, or "" if there is no grammar for it. TypeScript counts as JavaScript."""
    return _BY_SUFFIX.get(posixpath.splitext(path)[1], ("", ""))[0]


def parse(path: bytes, text: bytes) -> Node:
    module, _, function = _BY_SUFFIX[posixpath.splitext(path)[1]][1].partition(":")
    grammar = getattr(import_module(f"tree_sitter_{module}"), function)()
    return Parser(Language(grammar)).parse(text).root_node


def is_too_long(text: bytes) -> bool:
    """True if parsing it could take hundreds of megabytes, since a tree grows with each word and sign."""
    return len(text) > MAX_TOKENS and any(islice(re.finditer(rb"\w+|\S", text), MAX_TOKENS, None))


def is_deeper_than(root: Node, depth: int) -> bool:
    level = [root]
    while level and depth >= 0:
        level = [child for node in level if node.descendant_count > depth for child in node.children]
        depth -= 1
    return depth < 0 and bool(level)


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())


def walk(root: Node, skip: Callable[[Node], object] = lambda node: False) -> Iterator[Node]:
    """Yields `root` and all below it in the order of the text, less each subtree that `skip` accepts."""
    pending = [root]
    while pending:
        if not skip(node := pending.pop()):
            yield node
            pending += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    """Yields the nodes around `node`, innermost first."""
    while parent := node.parent:
        yield (node := parent)


def parts(node: Node | None) -> list[Node]:
    """Returns the node's named children, less comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def nodes_at(root: Node, offsets: Iterable[int], types: Collection[str]) -> list[Node]:
    """Returns the nodes of these types that closely surround the byte offsets. It is faster than `walk`."""
    found = {}
    for offset in offsets:
        token = root.descendant_for_byte_range(offset, offset + 1) or root
        if node := next((each for each in islice(ancestors(token), _CLOSE) if each.type in types), None):
            found[node.id] = node
    return list(found.values())
