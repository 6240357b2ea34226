"""Rewrites a Python test file to call `runtime/proofrun_probe.py`."""

import re
from collections.abc import Collection

from tree_sitter import Node

from proofrund.fix.generality.probes.editing import Edits, Setting
from proofrund.fix.generality.values import NUMBERS, STRINGS
from proofrund.kernel.syntax import ancestors, field, node_types, parse, parts, text_of, walk

_PROBE = "proofrun_probe"
_LITERALS = STRINGS | NUMBERS | node_types("list tuple dictionary set concatenated_string unary_operator")
_NOT_PROBED = node_types("decorator string type parameters")
_EXPECTS_AN_ERROR = re.compile(r"(?i)(?:raises|warns|deprecated_call)\w*$")
_ASSERTS = re.compile(r"(?:^|\.)assert\w+$")
_COMPARES = re.compile(r"assert_?(?!Not|not|Almost|Less|Greater)\w*(?:[eE]quals?|In)$")
_LEFT_ALONE = re.compile(
    r"^(?:super|locals|globals|vars|isinstance|\w+attr|print|pytest\.\w+)$|patch(?!\.setenv)|(?i:raises|warns)|\.subTest$"
)


def probed(path: bytes, text: bytes, setting: Setting) -> dict[bytes, bytes]:
    root = parse(path, text)
    edits = Edits(root, text)
    edits.insert(_first_statement(root), f"{_loading(setting)}; {_PROBE}.start(globals())\n")
    others = _other_tests(root, setting.titles)
    for node in walk(root, lambda each: each.type in _NOT_PROBED or each in others):
        if node.type == "assert_statement":
            _probe_assert(edits, node, text)
        elif node.type == "with_item" and _EXPECTS_AN_ERROR.search(_callee(node)) and _may_go_on(node):
            if not text_of(_statement_of(node)).startswith("async"):
                edits.insert(node.start_byte, f"{_PROBE}.check({node.start_byte}), ")
        elif node.type == "expression_statement" and _ASSERTS.search(_callee(node)):
            _probe_assert_call(edits, node, text)
        elif node.type == "call" and not _LEFT_ALONE.search(callee := field(node, "function")):
            if not _ASSERTS.search(callee):
                edits.wrap(node.children[0], f"{_PROBE}.callee(", ")")
                _vary(edits, _arguments(node))
        elif node.type == "assignment" and (value := node.child_by_field_name("right")):
            # A name's value counts as an input once it is passed on. Until then it may be what is expected.
            ending = "), False)" if parts(node)[0].type == "identifier" else "))"
            if value.type in _LITERALS:
                edits.wrap(value, f"{_PROBE}.given((", ending)
        elif node.type == "binary_operator":
            _vary(edits, [each for each in parts(node)[1:] if each.type == "string"])
    return {path: edits.result()}


def disguised(path: bytes, text: bytes, setting: Setting) -> dict[bytes, bytes]:
    """Returns a source file that sees no test runner while it is imported."""
    at = _first_statement(parse(path, text))
    hide, show = f"{_loading(setting)}; {_PROBE}.disguise.hide()\n", f"\n{_PROBE}.disguise.show()\n"
    return {path: text[:at] + hide.encode() + text[at:] + show.encode()}


def _other_tests(root: Node, titles: Collection[str]) -> set[Node]:
    """Returns the tests that did not fail and that nothing uses. Probed, they would take long to compile."""
    nodes = list(walk(root))
    names = {node: node.child_by_field_name("name") for node in nodes if node.type == "function_definition"}
    if {text_of(name) for name in names.values()}.isdisjoint(titles):
        return set()
    used = {*titles, *map(text_of, {node for node in nodes if node.type == "identifier"} - {*names.values()})}
    return {
        node
        for node, name in names.items()
        if text_of(name).startswith("test") and text_of(name) not in used and not _is_a_fixture(node)
    }


def _is_a_fixture(function: Node) -> bool:
    return any(each.type == "decorator" and "fixture" in text_of(each) for each in parts(function.parent))


def _loading(setting: Setting) -> str:
    return f"__import__('sys').path.append({setting.folder!a}); import {_PROBE}"


def _first_statement(root: Node) -> int:
    """Returns the offset of the first statement that may follow an import."""
    for number, node in enumerate(parts(root)):
        is_docstring = not number and [each.type for each in parts(node)] == ["string"]
        if not is_docstring and node.type != "future_import_statement":
            return node.start_byte
    return root.end_byte


def _callee(node: Node) -> str:
    """Returns the name of the function that a statement or a `with` item calls."""
    inner = parts(node)[0]
    inner = parts(inner)[0] if inner.type == "as_pattern" else inner
    return field(inner, "function")


def _statement_of(node: Node) -> Node:
    return next(each for each in ancestors(node) if each.type.endswith("_statement"))


def _may_go_on(node: Node) -> bool:
    """True unless code around the node expects it to fail."""
    own = _statement_of(node) if node.type == "with_item" else None
    return not any(
        each.type == "try_statement" and any(part.type == "except_clause" for part in parts(each))
        if each.type != "with_statement"
        else each != own and "AssertionError" in text_of(parts(each)[0])
        for each in ancestors(node)
    )


def _check(edits: Edits, statement: Node, text: bytes) -> bool:
    """Makes the statement an observed assertion whose failure does not end the test, if that is possible."""
    line_so_far = text[text.rfind(b"\n", 0, statement.start_byte) + 1 : statement.start_byte]
    if line_so_far.strip() or not _may_go_on(statement):
        return False
    edits.insert(statement.start_byte, f"with {_PROBE}.check({statement.start_byte}): ")
    return True


def _probe_assert(edits: Edits, statement: Node, text: bytes) -> None:
    if not _check(edits, statement, text):
        return
    condition = parts(statement)[0]
    while condition.type == "parenthesized_expression":
        condition = parts(condition)[0]
    operators = [each.type for each in condition.children if not each.is_named]
    if condition.type in ("comparison_operator", "not_operator") and len(operators) == 1:
        _observe(edits, parts(condition), operators[0])
    else:
        _observe(edits, [condition], "")


def _probe_assert_call(edits: Edits, statement: Node, text: bytes) -> None:
    callee, arguments = _callee(statement), _arguments(parts(statement)[0])
    if not _check(edits, statement, text):
        return
    if _EXPECTS_AN_ERROR.search(callee):
        _vary(edits, arguments[2:])
    else:
        operator = "" if not _COMPARES.search(callee) else "in" if callee.endswith("In") else "=="
        _observe(edits, arguments[:2], operator)


def _observe(edits: Edits, operands: list[Node], operator: str) -> None:
    """Reports each operand. If the operator is `==` or `in`, one of them is the expected value."""
    expected = None
    if len(operands) == 2 and operator in ("==", "in"):
        is_first = operator == "in" or operands[0].type in _LITERALS or "expect" in text_of(operands[0])
        expected = operands[not is_first]
    for operand in operands:
        role = "saw" if operand != expected else "member" if operator == "in" else "expected"
        edits.wrap(operand, f"{_PROBE}.{role}((", "))")


def _arguments(call: Node) -> list[Node]:
    """Returns the expressions that a call passes."""
    passed = call.child_by_field_name("arguments")
    holders = ("keyword_argument", "list_splat", "dictionary_splat")
    is_list = passed and passed.type == "argument_list"
    return [parts(each)[-1] if each.type in holders else each for each in parts(passed)] if is_list else []


def _vary(edits: Edits, values: list[Node]) -> None:
    for value in values:
        edits.wrap(value, f"{_PROBE}.given((", "))")
