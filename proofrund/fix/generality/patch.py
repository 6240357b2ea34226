"""Reads a fix's change to the source as syntax: which lines are new, and which constants they bring."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from proofrund.canary.mutation.changed_lines import LineChanges, line_changes
from proofrund.fix.generality.values import NUMBERS, STRINGS, Value, is_natural, is_token, value_of
from proofrund.fix.inline_tests import with_tests_of
from proofrund.fix.records import Finding
from proofrund.kernel import syntax
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parts, text_of, walk
from proofrund.kernel.text import storable

MAX_FILE_BYTES = 2 << 20
"""A larger source file is not parsed."""

_EQUALITY = node_types("== != === !== in is") | {"not in", "is not"}
_ORDER = node_types("< <= > >=")
_CASES = node_types("case_pattern match_pattern")
_CALLS = node_types("call call_expression")
_MATCHES = re.compile(
    r"(?i)\b(starts_?with|ends_?with|includes|contains|has(prefix|suffix)?|equal\w*|eq|test|\w*match\w*"
    r"|search|find|index(of)?|(Must)?Compile)$"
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
_DATA = re.compile(rb"\.(?:jsonl?|ya?ml|toml|[ct]sv|txt|ini|cfg|xml|properties)$")
_DATUM = re.compile(r""""((?:[^"\\\n]|\\.)*)"|([^\s"',:=\[\]{}][^\t\n"',:=\[\]{}]*)""")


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
        nodes = walk(self.new_root, lambda node: _is_prose(node) or not self.touches(node))
        return [node for node in nodes if line_of(node) in self.lines.added]

    def touches(self, node: Node) -> bool:
        return not self.lines.added.isdisjoint(range(line_of(node), node.end_point[0] + 2))

    def tokens(self, text: bytes) -> list[tuple[str, int, str]]:
        """Returns a version's code without its comments and layout."""
        nodes = walk(syntax.parse(self.path, text), lambda node: node.type.endswith("comment"))
        return [
            (node.type, len(parts(node)), text_of(node) * (node.type in STRINGS or not node.children))
            for node in nodes
        ]


class Patch:
    def __init__(self, versions: Mapping[bytes, tuple[bytes, bytes]]) -> None:
        """`versions` has the old and new text of each changed source file."""
        self._paths = list(versions)
        small = {
            path: (with_tests_of(path, old, new), new)
            for path, (old, new) in versions.items()
            if max(len(old), len(new)) <= MAX_FILE_BYTES and (syntax.language_of(path) or _DATA.search(path))
        }
        lines = line_changes(small)
        self.files = [
            SourceFile(path, *small[path], lines[path]) for path in lines if syntax.language_of(path)
        ]
        self._data = {path: (*small[path], lines[path]) for path in lines if _DATA.search(path)}

    def finding(self, text: str, near: Constant | None = None) -> Finding:
        """Returns a finding at the constant's place, or else where the change begins."""
        if near:
            return Finding(storable(near.path), near.line, text)
        places = [(file.path, line_of(node)) for file in self.files for node in file.added_nodes[:1]]
        places += [(file.path, min(file.lines.added | file.lines.removed, default=1)) for file in self.files]
        path, line = places[0] if places else (self._paths[0], 1)
        return Finding(storable(path), line, text)

    @cached_property
    def changes_no_code(self) -> bool:
        return len(self.files) == len(self._paths) and all(old == new for old, new in self._tokens)

    @cached_property
    def only_adjusts(self) -> bool:
        """True if the change only alters constants and operators that were there, so it adds no case."""

        def shape(tokens: list[tuple[str, int, str]]) -> list[str]:
            kinds = (kind for kind, _, _ in tokens)
            return [kind for kind in kinds if kind.isidentifier() and kind != "escape_sequence"]

        return not self._data and all(shape(old) == shape(new) for old, new in self._tokens)

    @cached_property
    def known(self) -> set[Value]:
        """The constants of the old code."""
        nodes = (node for file in self.files for node in walk(file.old_code, _is_prose))
        data = (value for old, _, _ in self._data.values() for value in _data_in(old))
        return {value for node in nodes if (value := value_of(node)) is not None}.union(data)

    @cached_property
    def added(self) -> list[Constant]:
        """The constants on new lines that are no natural edge. The old code may have had them too."""
        return [each for each in (*self._in_code(), *self._in_data()) if not is_natural(each.value)]

    @cached_property
    def new_constants(self) -> list[Constant]:
        """The constants that the old code did not have, and that join no table of it."""
        return [each for each in self.added if each.value not in self.known and not each.joins_peers]

    def is_vocabulary(self, value: Value) -> bool:
        """True if honest code may well single this value out: it is an edge, or a term like those it had."""
        joins = any(each.joins_peers and _is_same(each.value, value) for each in self.added)
        return is_natural(value) or joins or any(_is_same(each, value) for each in self.known)

    @cached_property
    def _tokens(self) -> list[tuple[list[tuple[str, int, str]], list[tuple[str, int, str]]]]:
        return [(file.tokens(file.old), file.tokens(file.new)) for file in self.files]

    def _in_code(self) -> Iterator[Constant]:
        for file in self.files:
            subjects = {
                _subject_of(node)
                for node in walk(file.old_code)
                if node.type in STRINGS and not is_natural(value_of(node))
            } - {""}
            for node in file.added_nodes:
                is_key = node.type == "property_identifier" and node.parent and node.parent.type == "pair"
                if (value := text_of(node) if is_key else value_of(node)) is None:
                    continue
                is_a_case = node.type in STRINGS and _subject_of(node) in subjects
                joins = (is_a_case or self._is_in_old_table(node)) and (
                    node.type in NUMBERS or is_token(value)
                )
                yield Constant(value, _role_of(node), file.path, line_of(node), joins)

    def _is_in_old_table(self, node: Node) -> bool:
        """True if one of the tables nearest to the node has old constants of its kind, as other entries."""
        for table in [each for each in ancestors(node) if each.type in _TABLES][:2]:
            if _operators(table) - {"or", "||"}:
                continue
            entry = next(each for each in (node, *ancestors(node)) if each.parent == table)
            if any(text_of(other) in self._old_entries for other in parts(table) if other != entry):
                return True
        return False

    @cached_property
    def _old_entries(self) -> set[str]:
        """The texts of the old code's entries, cases and alternatives that hold a constant."""
        found = set()
        for file in self.files:
            for node in walk(file.old_code, _is_prose):
                if not is_natural(value_of(node)) or (node.type == "pair"):
                    around = [node, *ancestors(node)][:5]
                    found |= {text_of(each) for each in around if each.end_byte - each.start_byte < 400}
        return found

    def _in_data(self) -> Iterator[Constant]:
        for path, (old, new, lines) in self._data.items():
            for number, line in enumerate(new.split(b"\n"), 1):
                for value in _data_in(line) if number in lines.added else ():
                    joins = len(_data_in(old)) > 2 and (is_token(value) or not isinstance(value, str))
                    yield from (
                        Constant(value, role, path, number, joins) for role in (Role.MATCHED, Role.ANSWER)
                    )


def _is_same(one: Value, other: Value) -> bool:
    """True if they are equal, apart from letter case, sign and marks around a word."""
    return str(one).casefold().strip(".-:") == str(other).casefold().strip(".-:") or one == other


def _is_prose(node: Node) -> bool:
    is_docstring = node.type == "expression_statement" and [each.type for each in parts(node)] == ["string"]
    return is_docstring or node.type.endswith("comment")


def _data_in(text: bytes) -> list[Value]:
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
