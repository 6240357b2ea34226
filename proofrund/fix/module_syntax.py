"""Parses a Python or JavaScript module for what a run cannot show: all its imports, and its functions."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from proofrund.kernel.sources.file_kinds import MODULE, stem_of
from proofrund.kernel.syntax import field, language_of, parse, text_of, walk

_FUNCTIONS = (
    *("function_definition", "lambda", "function_declaration", "function_expression"),
    *("arrow_function", "method_definition", "generator_function_declaration"),
)
_CLASSES = ("class_definition", "class_declaration", "class", "decorator")
_CALLS = ("call", "call_expression")
_ASSIGNMENTS = ("assignment", "augmented_assignment", "assignment_expression")
_ASSERTION = re.compile(r"(?:\w+\.)*(?:assert|expect\(|expect$|fail$|raises$)|raise AssertionError")


class Module:
    def __init__(self, path: bytes, text: bytes) -> None:
        self._nodes = list(walk(parse(path if language_of(path) else b"any.js", text)))
        self._functions = [node for node in self._nodes if node.type in _FUNCTIONS and node.is_named]
        self.has_functions = bool(self._functions)

    def imports_any(self, paths: Iterable[bytes]) -> bool:
        """True if it imports something with the name of one of these files."""
        names = (stem_of(path) if MODULE.search(path) else posixpath.basename(path) for path in paths)
        return not set(self._imported_names()).isdisjoint(names)

    def computes_nothing(self, by_raising: bool) -> bool:
        """True if it has no class, and each of its functions only asserts or returns a fixed value.

        With `by_raising`, any `raise` or `throw` counts as an assertion.
        """
        has_class = any(node.type in _CLASSES and node.is_named for node in self._nodes)
        return not has_class and all(
            _returns_a_fixed_value(each) or _only_checks(each, by_raising) for each in self._functions
        )

    def checks(self) -> set[str]:
        """Returns the text of each function that asserts, and neither returns nor stores anything."""
        return {text_of(function) for function in self._functions if _only_checks(function, by_raising=False)}

    def _imported_names(self) -> Iterator[bytes]:
        for node in self._nodes:
            source = node.child_by_field_name("source")
            if node.type in _CALLS and field(node, "function") in ("require", "import"):
                source = node.child_by_field_name("arguments")
            if source:
                name = text_of(source).strip("()\"'` \n/").encode()
                yield from (stem_of(name), posixpath.basename(name))
            elif node.type in ("import_statement", "import_from_statement"):
                yield from (text_of(each).encode() for each in walk(node) if each.type == "identifier")


def _returns_a_fixed_value(function: Node) -> bool:
    parameters, body = (function.child_by_field_name(name) for name in ("parameters", "body"))
    if not body or function.child_by_field_name("parameter") or (parameters and parameters.named_children):
        return False
    is_block = body.type in ("block", "statement_block")
    return not is_block or all(each.type in ("return_statement", "comment") for each in body.named_children)


def _only_checks(function: Node, by_raising: bool) -> bool:
    checks = False
    for node in walk(function):
        target = node.child_by_field_name("left") if node.type in _ASSIGNMENTS else None
        gives_a_value = node.type in ("return_statement", "yield", "yield_expression") and node.named_children
        if gives_a_value or (target and target.type != "identifier" and "pattern" not in target.type):
            return False
        if node.type in ("raise_statement", "throw_statement"):
            checks |= by_raising or bool(_ASSERTION.match(text_of(node)))
        elif node.type in _CALLS:
            checks |= bool(_ASSERTION.match(field(node, "function")))
        checks |= node.type == "assert_statement"
    return checks
