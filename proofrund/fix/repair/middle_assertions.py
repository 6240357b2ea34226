"""Finds the assertions that were added inside old tests, and that cannot weaken those tests."""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

from tree_sitter import Node

from proofrund.kernel import syntax
from proofrund.kernel.syntax import node_types, parts, text_of, walk

_FUNCTIONS = node_types(
    "function_definition function_declaration function_expression arrow_function method_definition "
    "method_declaration func_literal function_item"
)
_BLOCKS = node_types("block statement_block statement_list")
_JUMPS = node_types(
    "return_statement break_statement continue_statement goto_statement yield "
    "return_expression break_expression continue_expression yield_expression"
)
_BOUND_FIELD = {
    **dict.fromkeys(("assignment", "augmented_assignment", "assignment_expression"), "left"),
    **dict.fromkeys(("augmented_assignment_expression", "compound_assignment_expr"), "left"),
    **dict.fromkeys(("assignment_statement", "short_var_declaration"), "left"),
    **dict.fromkeys(("variable_declarator", "named_expression", "var_spec"), "name"),
    "let_declaration": "pattern",
    "update_expression": "argument",
    "as_pattern": "alias",
}
_DECLARATIONS = node_types(
    "assignment lexical_declaration variable_declaration short_var_declaration var_declaration "
    "let_declaration"
)
_CALLS = node_types("call call_expression macro_invocation")
_WRAPPERS = node_types("expression_statement await await_expression")
_ASSERTS = re.compile(
    r"(?i)assert|expect|should|\brequire\.|\b(?:raises|warns|panic)\b|equal$"
    r"|^t\.(?:error|fatal|fail|ok|is|true|false|throws)"
)
_ONE_LINE_ASSERTION = re.compile(rb"\s*(?:\$this->|\w+\.)?(?:[aA]ssert|expect|refute)[^;{}]*[^\s,(;{}];?\s*")


def without_new_assertions(path: bytes, old: bytes, new: bytes) -> bytes:
    """Returns `new` less the assertions that its old functions gained, and the new variables for them."""
    if not syntax.language_of(path):
        known = set(old.splitlines())
        lines = new.splitlines()
        return b"\n".join(line for line in lines if line in known or not _is_whole_assertion(line))
    before, kept, end = _functions(syntax.parse(path, old)), [], 0
    added = [
        statement
        for header, functions in _functions(syntax.parse(path, new)).items()
        for then, now in zip(before.get(header, ()), functions, strict=False)
        for statement in _harmless_additions(then, now)
    ]
    for statement in sorted(added, key=lambda node: node.start_byte):
        kept.append(new[end : statement.start_byte])
        end = max(end, statement.end_byte)
    return b"".join([*kept, new[end:]])


def _is_whole_assertion(line: bytes) -> bool:
    return bool(_ONE_LINE_ASSERTION.fullmatch(line)) and line.count(b"(") == line.count(b")")


def _functions(root: Node) -> dict[str, list[Node]]:
    """Groups the functions by the line on which they start. A callback's line has its test's title."""
    found, lines = defaultdict(list), ("\n" * root.start_point[0] + text_of(root)).split("\n")
    for node in walk(root):
        if node.type in _FUNCTIONS:
            found[lines[node.start_point[0]].strip()].append(node)
    return found


def _harmless_additions(then: Node, now: Node) -> Iterator[Node]:
    old, new = _statements(then), _statements(now)
    names = {text_of(node) for node in walk(then) if node.type.endswith("identifier")}
    old_lines, new_lines = ([text_of(node).splitlines()[0] for node in each] for each in (old, new))
    for how, _, _, start, end in SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes():
        if how != "equal":
            yield from (each for each in new[start:end] if _is_harmless(each, names))


def _statements(function: Node) -> list[Node]:
    """Returns the function's statements at any depth, less those of the functions inside it."""
    inside = walk(function, lambda node: node != function and node.type in _FUNCTIONS)
    found = [each for node in inside if node.type in _BLOCKS for each in parts(node) if text_of(each)]
    return sorted((each for each in found if each.type not in _BLOCKS), key=lambda node: node.start_byte)


def _is_harmless(statement: Node, names: set[str]) -> bool:
    """True for an assertion or a declaration that neither leaves the test nor sets any of `names`."""
    if statement.has_error:
        return False
    for node in walk(statement, lambda node: node.type in _FUNCTIONS):
        is_own_scope = node.type == "short_var_declaration" and statement.type == "if_statement"
        bound = node.child_by_field_name(_BOUND_FIELD[node.type]) if node.type in _BOUND_FIELD else None
        if node.type in _JUMPS or (bound and not is_own_scope and names & set(map(text_of, walk(bound)))):
            return False
    return _unwrapped(statement).type in _DECLARATIONS or _asserts(statement)


def _unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


def _asserts(statement: Node) -> bool:
    node = _unwrapped(statement)
    if node.type in _CALLS:
        return bool(_ASSERTS.search(re.sub(r"(?s)\(.*", "", text_of(parts(node)[0]))))
    if node.type == "with_statement":
        return bool(_ASSERTS.search(text_of(parts(node)[0]).partition("(")[0]))
    if node.type in ("if_statement", "if_expression") and not node.child_by_field_name("alternative"):
        body = parts(node.child_by_field_name("consequence"))
        body = [inner for each in body for inner in (parts(each) if each.type in _BLOCKS else [each])]
        return bool(body) and all(map(_asserts, body))
    is_thrown = node.type in ("raise_statement", "throw_statement")
    return "Error" in text_of(node) if is_thrown else node.type == "assert_statement"
