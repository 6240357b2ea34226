"""Makes mutants: small changes to chosen lines of one source file."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from typing import NamedTuple

from tree_sitter import Node

from proofrund.canary.mutation.languages import Language
from proofrund.kernel.syntax import node_types, parse
from proofrund.kernel.text import printable

KINDS = OPERATOR, CONDITION, CONSTANT, STATEMENT, VALUE = (
    "swapped operator",
    "flipped condition",
    "changed constant",
    "dropped statement",
    "dropped value",
)
"""The kinds of mutant, with those that reveal most about a check first."""

_OPPOSITES = [("+", "-"), ("*", "/"), ("==", "!="), ("===", "!=="), ("&&", "||"), ("and", "or"), ("&", "|")]
_OPPOSITES += [("<<", ">>"), ("+=", "-="), ("*=", "/="), ("&=", "|="), ("++", "--")]
_OPPOSITES += [("is", "is not"), ("in", "not in")]
_SWAPS = {one: (other,) for pair in _OPPOSITES for one, other in (pair, pair[::-1])}
_SWAPS_ONE_WAY = {"%": ("*",), "//": ("*",), "**": ("*",), "^": ("&",), "??": ("&&",)}
_COMPARISONS = {"<": (">=", "<="), "<=": (">", "<"), ">": ("<=", ">="), ">=": ("<", ">")}
_REPLACEMENTS: dict[str, tuple[str, ...]] = {**_SWAPS, **_SWAPS_ONE_WAY, **_COMPARISONS}
_OPERATIONS = node_types(
    "binary_operator boolean_operator comparison_operator augmented_assignment binary_expression"
    " augmented_assignment_expression update_expression assignment_statement inc_statement dec_statement"
    " compound_assignment_expr"
)
_NEGATIONS = frozenset(("not_operator", "unary_operator", "unary_expression"))
_NUMBERS = node_types("integer float number int_literal float_literal integer_literal")
_STRINGS = node_types("string template_string interpreted_string_literal raw_string_literal string_literal")
_BOOLEANS = {b"True": b"False", b"False": b"True", b"true": b"false", b"false": b"true"}
_BRANCHES = node_types(
    "if_statement elif_clause while_statement do_statement ternary_expression if_expression while_expression"
)
_UNTOUCHED_FIELDS = frozenset(("type", "return_type", "result", "source"))
_TEST_ATTRIBUTE = re.compile(rb"#\[(cfg\((all\(|any\()?test\b|[\w:]*(test|test_case|bench)\b)")
_MAX_SHOWN = 60


class Mutant(NamedTuple):
    line: int
    kind: str
    start: int
    end: int
    replacement: bytes


class Source:
    """A parsed source file from which mutants are made."""

    def __init__(self, text: bytes, language: Language) -> None:
        self._text = text
        self._language = language
        self._root = self._parse(text)
        self._line_starts = [0, *(found.end() for found in re.finditer(b"\n", text))]

    def mutants(self, lines: Collection[int]) -> list[Mutant]:
        """Returns the mutants that lie wholly on `lines` (counted from 1), sorted by line, then kind."""
        found = {}
        for node in self._nodes():
            for kind, target, replacement in self._changes(node):
                first, last = self._line_of(target.start_byte), self._line_of(target.end_byte - 1)
                if all(line in lines for line in range(first, last + 1)):
                    mutant = Mutant(first, kind, target.start_byte, target.end_byte, replacement)
                    found[mutant[2:]] = mutant
        return sorted(found.values(), key=lambda mutant: (mutant.line, KINDS.index(mutant.kind)))

    def mutated(self, mutant: Mutant) -> bytes | None:
        """Returns the file's text with the mutant applied, or None if that adds a syntax error."""
        text = self._text[: mutant.start] + mutant.replacement + self._text[mutant.end :]
        return text if _errors(self._parse(text)) <= _errors(self._root) else None

    def no_op_edit(self, untidy: bool) -> bytes:
        """Returns the file's text with a comment added, and with stray whitespace too if `untidy`.

        The comment goes above the first statement, so a shebang or a coding line stays in place.
        """
        code = (
            node
            for node in self._root.children
            if not node.type.endswith(("comment", "hash_bang_line", "shebang"))
        )
        start = next(code, self._root).start_byte
        end = b"\r\n" if b"\r\n" in self._text else b"\n"
        comment = self._language.comment + b" Unchanged." + (b"  " + end * 5 if untidy else end)
        return self._text[:start] + comment + self._text[start:]

    def describe(self, mutant: Mutant) -> str:
        if mutant.kind == STATEMENT:
            return _shown(self._text[mutant.start : mutant.end])
        line_start = self._line_starts[mutant.line - 1]
        before = self._text[line_start : mutant.start].lstrip()
        if len(before) > _MAX_SHOWN // 2:
            before = b"..." + re.sub(rb"^[\w\x80-\xff]+", b"", before[-_MAX_SHOWN // 2 :])
        after = self._text[mutant.end : mutant.end + _MAX_SHOWN].partition(b"\n")[0]
        old, new = self._text[mutant.start : mutant.end], mutant.replacement
        return f"{_shown(before + old + after)} -> {_shown(before + new + after)}"

    def _parse(self, text: bytes) -> Node:
        return parse(self._language.path, text)

    def _line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _text_of(self, node: Node) -> bytes:
        return self._text[node.start_byte : node.end_byte]

    def _nodes(self) -> Iterator[Node]:
        pending = [self._root]
        while pending:
            if not self._is_untouched(node := pending.pop()):
                yield node
                pending += [
                    child
                    for index, child in reversed(list(enumerate(node.children)))
                    if child.is_named and node.field_name_for_child(index) not in _UNTOUCHED_FIELDS
                ]

    def _is_untouched(self, node: Node) -> bool:
        if node.is_error or node.type.endswith("comment") or node.type in self._language.untouched:
            return True
        if (start := self._language.untouched_text.get(node.type)) and start.match(self._text_of(node)):
            return True
        above = node.prev_named_sibling if node.type.endswith("_item") else None
        while above and (above.type == "attribute_item" or above.type.endswith("comment")):
            if _TEST_ATTRIBUTE.match(self._text_of(above)):
                return True
            above = above.prev_named_sibling
        return False

    def _changes(self, node: Node) -> Iterator[tuple[str, Node, bytes]]:
        """Yields each mutation at `node` as its kind, the node to replace and the replacement."""
        language = self._language
        if node.type in _OPERATIONS:
            for token in node.children:
                for other in () if token.is_named else _REPLACEMENTS.get(token.type, ()):
                    yield OPERATOR, token, other.encode()
        if node.type in _NEGATIONS and node.children[0].type in ("not", "!", "-"):
            kind = OPERATOR if node.children[0].type == "-" else CONDITION
            yield kind, node, self._text_of(node.children[-1])
        if condition := _condition_of(node):
            yield CONDITION, condition, language.negated % self._text_of(condition)
        if constant := self._changed_constant(node):
            yield CONSTANT, node, constant
        if (start := language.droppable.get(node.type)) and start.match(self._text_of(node)):
            yield STATEMENT, node, language.nothing
        if language.no_value and (value := _computed_value_of(node)):
            yield VALUE, value, language.no_value

    def _changed_constant(self, node: Node) -> bytes | None:
        if node.type in ("true", "false", "boolean_literal"):
            return _BOOLEANS.get(self._text_of(node))
        if node.type in _NUMBERS:
            return _another_number(self._text_of(node))
        if node.type in _STRINGS and (quote := re.search(rb"\"\"\"|'''|[\"'`]", text := self._text_of(node))):
            return text[: quote.end()] + b"XX" + text[quote.end() :]
        return None


def _condition_of(node: Node) -> Node | None:
    """Returns the branch condition to negate, if `node` has one.

    Skips a condition that swapping its operator or dropping its negation already flips.
    """
    if node.type == "conditional_expression":
        condition: Node | None = [child for child in node.named_children if not child.is_extra][1]
    else:
        condition = node.child_by_field_name("condition") if node.type in _BRANCHES else None
    if condition and condition.type == "parenthesized_expression" and condition.named_child_count == 1:
        condition = condition.named_children[0]
    if not condition or condition.type in ("let_condition", "let_chain", "true", "false", "boolean_literal"):
        return None
    flips = {*_COMPARISONS, "==", "!=", "===", "!==", "not", "!"}
    return None if any(token.type in flips for token in condition.children) else condition


def _computed_value_of(node: Node) -> Node | None:
    """Returns the value that `node` assigns, if it is computed and not a literal.

    Only the value is dropped, because dropping the declaration would prove only that the name is used.
    """
    field = {"assignment": "right", "variable_declarator": "value"}.get(node.type)
    value = node.child_by_field_name(field) if field else None
    computed = ("call", "attribute", "subscript", "member", "await", "identifier", "new")
    return value if value and value.type.removesuffix("_expression") in computed else None


def _another_number(text: bytes) -> bytes | None:
    if found := re.fullmatch(rb"(0[xX])([\da-fA-F_]+)(.*)", text):
        return b"%b%x%b" % (found[1], int(found[2].replace(b"_", b""), 16) ^ 1, found[3])
    if re.match(rb"0[\dbBoO_]", text):
        return text[:-1] + (b"1" if text.endswith(b"0") else b"0") if text[-1:].isdigit() else None
    if found := re.fullmatch(rb"(\d[\d_]{0,40}(?<!_)|(?=\.))(\D.*|)", text):
        return b"%d%b" % (int(found[1].replace(b"_", b"") or 0) + 1, found[2])
    return None


def _errors(root: Node) -> int:
    """Counts syntax errors. Even a valid file has some if its syntax is newer than the grammar."""
    return 1 + len(re.findall(r"\((?:ERROR|MISSING)", str(root))) if root.has_error else 0


def _shown(code: bytes) -> str:
    text = printable(b" ".join(code.split()))
    return f"`{text}`" if len(text) <= _MAX_SHOWN else f"`{text[:_MAX_SHOWN]}...`"
