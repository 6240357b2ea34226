"""Finds the constants that a change brings, and what its code does with each."""

import re
from collections.abc import Collection, Iterator
from enum import Flag, auto
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from proofrund.fix.generality.peers import Peers, operators_of, subject_of
from proofrund.fix.generality.source_file import SourceFile
from proofrund.fix.generality.values import Value, computed_value, is_token
from proofrund.kernel.syntax import field, line_of, node_types, text_of

_EQUALITY = node_types("== != === !== in is") | {"not in", "is not"}
_ORDER = node_types("< <= > >=")
_CASES = node_types("case_pattern match_pattern")
_KEYED = node_types("pair keyed_element switch_case expression_case")
_MATCHES = re.compile(
    r"(?i)\b(starts_?with|ends_?with|includes|contains|has(prefix|suffix)?|equal\w*|eq|test|\w*match\w*"
    r"|search|find|replace(all)?|(New)?Replacer|sub|remove|index(of)?|(Must)?Compile)$"
)
_CONVERTS = re.compile(r"(?:^|[.:])(?:[A-Z]\w*|from|new|str|list|(?:frozen)?set|tuple|dict)$")
_NAMINGS = node_types(
    "assignment variable_declarator const_item static_item const_spec var_spec let_declaration"
)
_RESULTS = _NAMINGS | node_types(
    "return_statement return_expression assignment_expression short_var_declaration assignment_statement"
    " conditional_expression ternary_expression block match_arm arrow_function lambda"
)
_IMPORTS = re.compile(r"import|use_declaration")
_DATUM = re.compile(r""""((?:[^"\\\n]|\\.)*)"|([^\s"',:=\[\]{}][^\t\n"',:=\[\]{}]*)""")


class Role(Flag):
    """What the code does with a constant, or with the name that it is given."""

    OTHER = 0
    MATCHED = auto()
    """It is compared for equality, searched for, or is the key of a table."""
    BOUND = auto()
    """It is compared for order."""
    ANSWER = auto()
    """It is returned or stored as it is."""


class Constant(NamedTuple):
    value: Value
    role: Role
    path: bytes
    line: int
    joins_peers: bool = False
    """Whether it is one more entry of a table, or one more case of a choice, that the old code had."""
    subject: str = ""
    """The expression that it is compared with for equality."""
    neighbours: Collection[Value] = ()
    """The constants of the list that it is in, or the keys of the table whose key it is."""


def in_code(file: SourceFile) -> Iterator[Constant]:
    """Yields the constants on the file's new lines."""
    peers = Peers(file)
    uses: dict[str, list[Node]] = {}
    for node in file.added_nodes:
        if node.type == "identifier":
            uses.setdefault(text_of(node), []).append(node)

    @cache
    def role_of_name(naming: Node) -> Role:
        name, role = naming.named_child(0), Role.OTHER
        if not (others := [each for each in uses.get(text_of(name), ()) if each != name]):
            return Role.ANSWER
        for use in others:
            role |= _role_of(use, file)[0]
        return role

    for node in file.added_nodes:
        is_key = node.type == "property_identifier" and file.parent_of(node).type == "pair"
        value = text_of(node) if is_key else computed_value(node)
        if value is None or any(_IMPORTS.match(each.type) for each in file.around(node)):
            continue
        around = file.parent_of(node)
        value = -value if text_of(around.child(0)) == "-" and not isinstance(value, str) else value
        role, user = _role_of(node, file)
        joins = (is_token(value) or not isinstance(value, str)) and peers.has_peers(node)
        role = role_of_name(user) if user.type in _NAMINGS else role
        yield Constant(
            value, role, file.path, line_of(node), joins, subject_of(node, around), peers.listed_with(node)
        )


def in_data(path: bytes, old: bytes, new: bytes, added: Collection[int]) -> Iterator[Constant]:
    """Yields the values on a data file's new lines. A new file's may be keys as well as answers."""
    is_a_table = len(data_in(old)) > 2
    role = Role.ANSWER if old else Role.ANSWER | Role.MATCHED
    for number, line in enumerate(new.split(b"\n"), 1):
        for value in data_in(line) if number in added else ():
            yield Constant(
                value, role, path, number, is_a_table and (is_token(value) or not isinstance(value, str))
            )


def data_in(text: bytes) -> list[Value]:
    found = (quoted or bare.strip() for quoted, bare in _DATUM.findall(text.decode(errors="replace")))
    return [int(each) if each.isdecimal() and len(each) < 19 else each for each in found]


def _role_of(node: Node, file: SourceFile) -> tuple[Role, Node]:
    """Climbs out of the lists around a node, and returns its role in the first node that uses it."""
    inner = node
    for outer in file.around(node):
        operators, is_first = operators_of(outer), outer.named_child(0) == inner
        if operators & _EQUALITY or outer.type in _CASES or inner.type == "regex":
            return Role.MATCHED, outer
        if is_first and outer.type in _KEYED:
            is_a_field = node.type == "property_identifier" and not _is_looked_up(outer, file)
            return Role.OTHER if is_a_field else Role.MATCHED, outer
        if operators & _ORDER:
            return Role.BOUND, outer
        if operators - {"and", "&&"}:
            return Role.OTHER, outer
        if outer.type in ("call", "call_expression"):
            if _MATCHES.search(callee := field(outer, "function")):
                return Role.MATCHED, outer
            if not is_first and not _CONVERTS.search(callee):
                return Role.OTHER, outer
        if outer.type in _RESULTS or outer.type.endswith("statement"):
            return Role.ANSWER if outer.type in _RESULTS else Role.OTHER, outer
        inner = outer
    return Role.OTHER, inner


def _is_looked_up(entry: Node, file: SourceFile) -> bool:
    """True unless the entry belongs to an object that is returned or passed on, where a key is a field."""
    holder = file.parent_of(file.parent_of(entry))
    return holder.type in ("variable_declarator", "parenthesized_expression", "subscript_expression")
