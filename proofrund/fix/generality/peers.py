"""Tells whether a new constant is one more case of something that the old code already chose by constants."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice

from tree_sitter import Node

from proofrund.fix.generality.source_file import SourceFile, is_prose
from proofrund.fix.generality.values import STRINGS, Value, is_natural, value_of
from proofrund.kernel.syntax import field, node_types, parts, text_of, walk

_LISTS = node_types("list tuple set array array_expression literal_value expression_list or_pattern")
_SWITCHES = node_types("switch_statement expression_switch_statement match_statement match_expression")
_TABLES = (
    _LISTS
    | _SWITCHES
    | node_types("dictionary object switch_body match_block boolean_operator binary_expression")
)
_OPERATIONS = node_types("comparison_operator binary_expression binary_operator boolean_operator")
_LOOKS_UP = (".get", ".has", ".includes", ".contains")


def operators_of(node: Node) -> set[str]:
    return (
        {child.type for child in node.children if not child.is_named} if node.type in _OPERATIONS else set()
    )


def subject_of(constant: Node, around: Node) -> str:
    """Returns the expression that the constant is compared with for equality, if there is one."""
    if operators_of(around).isdisjoint(("==", "===")):
        return ""
    return " ".join(text_of(each) for each in parts(around) if each != constant)


class Peers:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._old_text = text_of(file.old_code)
        self._has_old_entry = cache(self._find_old_entry)
        self._values_in = cache(_values_in)

    def has_peers(self, constant: Node) -> bool:
        if subject_of(constant, self._file.parent_of(constant)) in self._subjects(constant.type in STRINGS):
            return True
        tables = (each for each in self._file.around(constant) if each.type in _TABLES)
        return any(map(self._has_old_entry, islice(tables, 2)))

    def listed_with(self, constant: Node) -> set[Value]:
        around = self._file.parent_of(constant)
        is_a_key = around.type == "pair" and around.named_child(0) == constant
        return self._values_in(self._file.parent_of(around) if is_a_key else around)

    def _find_old_entry(self, table: Node) -> bool:
        """True if the old code had one of the table's entries, cases or alternatives."""
        entries = parts(table) if operators_of(table) <= {"or", "||"} else []
        # Entries on old lines come first, so that a long new table need not be searched.
        entries.sort(key=self._file.touches)
        return any(_holds_a_constant(each) and text_of(each) in self._old_text for each in entries[:50])

    def _subjects(self, for_a_string: bool) -> set[str]:
        # Code compares a number with `==` for many reasons, so for numbers only a table counts.
        return self._looked_up | self._compared if for_a_string else self._looked_up

    @cached_property
    def _compared(self) -> set[str]:
        """The expressions that the old code compared with a word."""
        return {
            subject_of(each, node)
            for node in walk(self._file.old_code, is_prose)
            for each in (parts(node) if node.type in _OPERATIONS else ())
            if each.type in STRINGS and not is_natural(value_of(each))
        } - {""}

    @cached_property
    def _looked_up(self) -> set[str]:
        """The expressions that the old code switched on, or looked up in a table of constants."""
        nodes = list(walk(self._file.old_code, is_prose))
        named = {
            text_of(parts(node)[0])
            for node in nodes
            if node.type in ("assignment", "variable_declarator") and _is_a_table(parts(node)[-1])
        }
        return {
            text_of(key).removeprefix("(").removesuffix(")")
            if node.type == "switch_statement"
            else text_of(key)
            for node in nodes
            for table, key in _lookups(node)
            if table is None or text_of(table) in named or _is_a_table(table)
        }


def _lookups(node: Node) -> Iterator[tuple[Node | None, Node]]:
    """Yields the table and the key, if the node looks something up. A switch is its own table."""
    if node.type in _SWITCHES:
        yield from ((None, key) for key in parts(node)[:1])
    elif node.type in ("subscript", "subscript_expression"):
        yield parts(node)[0], parts(node)[-1]
    elif "in" in operators_of(node):
        yield parts(node)[-1], parts(node)[0]
    elif field(node, "function").endswith(_LOOKS_UP):
        yield from ((parts(node)[0].named_child(0), key) for key in parts(parts(node)[-1])[:1])


def _values_in(node: Node) -> set[Value]:
    """Returns the constants of a list, or the keys of a table."""
    entries = parts(node) if node.type in _LISTS | {"dictionary", "object"} else []
    keys = (parts(each)[0] if each.type == "pair" else each for each in entries)
    values = (text_of(key) if key.type == "property_identifier" else value_of(key) for key in keys)
    return {value for value in values if value is not None}


def _is_a_table(node: Node) -> bool:
    return node.type in _LISTS | {"dictionary", "object"} and _holds_a_constant(node)


def _holds_a_constant(entry: Node) -> bool:
    return any(each.type == "pair" or not is_natural(value_of(each)) for each in walk(entry))
