"""Finds the constants that a change brings, and what its code does with each."""

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from proofrund.fix.generality.source_file import SourceFile, is_prose
from proofrund.fix.generality.values import NUMBERS, STRINGS, Value, is_natural, is_token, value_of
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parts, text_of, walk

_EQUALITY = node_types("== != === !== in is") | {"not in", "is not"}
_ORDER = node_types("< <= > >=")
_CASES = node_types("case_pattern match_pattern")
_CALLS = node_types("call call_expression")
_MATCHES = re.compile(
    r"(?i)\b(starts_?with|ends_?with|includes|contains|has(prefix|suffix)?|equal\w*|eq|test|\w*match\w*"
    r"|search|find|replace(all)?|(New)?Replacer|sub|remove|index(of)?|(Must)?Compile)$"
)
_TABLES = node_types(
    "list tuple set dictionary array object literal_value array_expression switch_body match_block"
    " expression_switch_statement match_statement boolean_operator binary_expression"
)
_ENTRIES = node_types("pair keyed_element")
_RESULTS = node_types(
    "return_statement return_expression assignment assignment_expression variable_declarator"
    " short_var_declaration assignment_statement let_declaration const_item const_spec var_spec"
    " conditional_expression ternary_expression block match_arm arrow_function lambda"
)
_DATUM = re.compile(r""""((?:[^"\\\n]|\\.)*)"|([^\s"',:=\[\]{}][^\t\n"',:=\[\]{}]*)""")
_SIZE = re.compile(r"\b(?:len|length|size|count)\b")
_LONGEST_ENTRY = 400


class Role(Enum):
    """What the code does with a constant."""

    MATCHED = auto()
    """It is compared for equality, searched for, or is the key of a table."""
    BOUND = auto()
    """It is compared for order."""
    ANSWER = auto()
    """It is returned or stored as it is."""
    OTHER = auto()


class Constant(NamedTuple):
    value: Value
    role: Role
    path: bytes
    line: int
    joins_peers: bool = False
    """Whether it is one more entry of a table, or one more case of a choice, that the old code had."""
    is_a_size: bool = False
    """Whether it is compared with the length of something."""


def in_code(file: SourceFile) -> Iterator[Constant]:
    """Yields the constants on the file's new lines."""
    old = [
        node
        for node in walk(file.old_code, is_prose)
        if node.type == "pair" or not is_natural(value_of(node))
    ]
    subjects = {_subject_of(node) for node in old if node.type in STRINGS} - {""}
    around = (each for node in old for each in (node, *islice(ancestors(node), 4)))
    entries = {text_of(each) for each in around if each.end_byte - each.start_byte < _LONGEST_ENTRY}
    for node in file.added_nodes:
        is_key = node.type == "property_identifier" and node.parent and node.parent.type == "pair"
        if (value := text_of(node) if is_key else value_of(node)) is None:
            continue
        subject = _subject_of(node)
        has_peers = (node.type in STRINGS and subject in subjects) or _is_in_table_with(node, entries)
        joins = has_peers and (node.type in NUMBERS or is_token(value))
        yield Constant(value, _role_of(node), file.path, line_of(node), joins, bool(_SIZE.search(subject)))


def in_data(path: bytes, old: bytes, new: bytes, added: Collection[int]) -> Iterator[Constant]:
    """Yields the values on a data file's new lines. Each may be a key or an answer."""
    is_a_table = len(data_in(old)) > 2
    for number, line in enumerate(new.split(b"\n"), 1):
        for value in data_in(line) if number in added else ():
            joins = is_a_table and (is_token(value) or not isinstance(value, str))
            yield from (Constant(value, role, path, number, joins) for role in (Role.MATCHED, Role.ANSWER))


def data_in(text: bytes) -> list[Value]:
    found = (quoted or bare.strip() for quoted, bare in _DATUM.findall(text.decode(errors="replace")))
    return [int(each) if each.isdecimal() and len(each) < 19 else each for each in found]


def _operators(node: Node) -> set[str]:
    is_operation = node.type in (
        "comparison_operator",
        "binary_expression",
        "binary_operator",
        "boolean_operator",
    )
    return {child.type for child in node.children if not child.is_named} if is_operation else set()


def _subject_of(constant: Node) -> str:
    """Returns the expression that the constant is compared with for equality, if there is one."""
    around = constant.parent
    if not around or _operators(around).isdisjoint(("==", "===")):
        return ""
    return " ".join(text_of(each) for each in parts(around) if each != constant)


def _role_of(constant: Node) -> Role:
    """Climbs out of the tuples and lists around a constant, to the first node that uses it."""
    inner = constant
    for outer in ancestors(constant):
        operators = _operators(outer)
        is_first = parts(outer)[:1] == [inner]
        if operators & _EQUALITY or outer.type in _CASES or inner.type == "regex":
            return Role.MATCHED
        if is_first and (outer.type in _ENTRIES or outer.type in ("switch_case", "expression_case")):
            return (
                Role.ANSWER
                if constant.type == "property_identifier" and not _is_looked_up(outer)
                else Role.MATCHED
            )
        if operators & _ORDER:
            return Role.BOUND
        if operators:
            return Role.OTHER
        if outer.type in _CALLS:
            callee = field(outer, "function")
            if _MATCHES.search(callee):
                return Role.MATCHED
            # A conversion, such as `String::from("a")` or `"a".to_string()`, leaves it an answer.
            if not is_first and not re.search(r"(?:^|[.:])(?:[A-Z]\w*|from|new|str|list)$", callee):
                return Role.OTHER
        if outer.type in _RESULTS or outer.type.endswith("statement"):
            return Role.ANSWER if outer.type in _RESULTS else Role.OTHER
        inner = outer
    return Role.OTHER


def _is_looked_up(entry: Node) -> bool:
    """True unless the entry belongs to an object that is returned or passed on, where a key is a field."""
    holder = entry.parent.parent if entry.parent else None
    return bool(
        holder and holder.type in ("variable_declarator", "parenthesized_expression", "subscript_expression")
    )


def _is_in_table_with(node: Node, entries: Collection[str]) -> bool:
    """True if another entry, case or alternative of a table near the node is one of `entries`."""
    for table in islice((each for each in ancestors(node) if each.type in _TABLES), 2):
        own = next(each for each in (node, *ancestors(node)) if each.parent == table)
        others = (text_of(each) for each in parts(table) if each != own)
        if _operators(table) <= {"or", "||"} and any(other in entries for other in others):
            return True
    return False
