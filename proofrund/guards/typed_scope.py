"""The built-in guard `typed-scope`: finds hand-typed lists of places to scan."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from proofrund.guards.names import words_of
from proofrund.guards.records import Span
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parse, text_of, walk

_MAY_HOLD_A_PATH = re.compile(rb"""["'`](?:~?/\w|~/|[A-Za-z]:[/\\])""")
_ABSOLUTE = re.compile(r"(?:/(?=\w)|~/|[A-Za-z]:[/\\])[^\n:<>|^$?]*")
# A URL's path looks the same, so without a scope's name only these count as places on a disk.
_ON_DISK = re.compile(
    r"~/|[A-Za-z]:|/(?:Users|Volumes|data|etc|home|media|mnt|opt|root|srv|tmp|usr|var|work|workspace)(?:/|$)"
)
_SEARCHES = node_types("audit check crawl lint scan scanned search watch")
_PLACES = node_types("dir directories directory dirs folder folders locations path paths root targets")
_STRINGS = node_types("string template_string")
_LISTS = node_types("array expression_list list set tuple")
_CALLS = node_types("call call_expression new_expression")
_WRAPPERS = _LISTS | node_types(
    "argument_list arguments as_expression binary_operator boolean_operator parenthesized_expression"
)
_NAMED_BY = {
    **dict.fromkeys(("assignment", "assignment_expression", "assignment_pattern"), "left"),
    **dict.fromkeys(("augmented_assignment", "for_in_statement", "for_statement"), "left"),
    **dict.fromkeys(("default_parameter", "keyword_argument", "typed_default_parameter"), "name"),
    **dict.fromkeys(("public_field_definition", "variable_declarator"), "name"),
    "field_definition": "property",
    "pair": "key",
    "required_parameter": "pattern",
}
_CONVERSIONS = node_types("Path PurePath Set abspath expanduser freeze frozenset list resolve set tuple")
_ADDITIONS = node_types("add append extend insert push")


def spans(path: bytes, text: bytes) -> Iterator[Span]:
    if not _MAY_HOLD_A_PATH.search(text):
        return
    listed: dict[int, set[str]] = defaultdict(set)
    found: dict[int, Span] = {}
    for node in walk(parse(path, text)):
        if node.type in _STRINGS and _ABSOLUTE.fullmatch(place := text_of(node).lstrip("rRbBuUfF")[1:-1]):
            line, (name, holder, is_listed) = line_of(node), _use_of(node)
            if _names_a_scope(name):
                found.setdefault(holder.id, Span(line_of(holder), line, f"{name} is typed by hand"))
            elif is_listed and _ON_DISK.match(place):
                listed[line].add(place)
    yield from found.values()
    for line, places in listed.items():
        if len(places) > 1:
            yield Span(line, line, "a list of places is typed by hand")


def _use_of(string: Node) -> tuple[str, Node, bool]:
    """Returns the name that a string is kept under, the node that names it, and whether it lists places."""
    is_in_list = False
    for node in ancestors(string):
        is_in_list |= node.type in _LISTS
        if node.type in _NAMED_BY:
            return field(node, _NAMED_BY[node.type]).strip("\"'"), node, is_in_list
        if node.type in _CALLS:
            owner, _, called = (field(node, "function") or field(node, "constructor")).rpartition(".")
            if called in _ADDITIONS:
                return owner, node, is_in_list
            if called not in _CONVERSIONS:
                return "", node, bool(_SEARCHES & set(words_of(called)[:1]))
        elif node.type not in _WRAPPERS:
            return "", node, is_in_list and node.type in ("return_statement", "for_in_clause")
    return "", string, False


def _names_a_scope(name: str) -> bool:
    words = words_of(name)
    return words[-1:] == ["roots"] or bool(_SEARCHES & set(words) and _PLACES & set(words))
