"""The built-in guard `typed-scope`: finds hand-typed lists of places to scan."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from proofrund.guards.reading import is_test_file, nodes_around, words_of
from proofrund.guards.records import OnStep, Span
from proofrund.kernel.syntax import ancestors, field, line_of, node_types, parts, text_of

_START = r"""/(?![/\s>*])|~[/\\]|[A-Za-z]:[/\\]|\\\\(?:\\\\)?[\w.$-]{2,}\\+\w"""
_MAY_HOLD_A_PATH = re.compile(f"""["'`](?!/["'`])(?:{_START})""".encode())
_ABSOLUTE = re.compile(rf"(?:{_START})[^\n<>|^?]*")
# A URL's path looks the same, so where no name says which it is, only these count as places on a disk.
_ON_DISK = re.compile(
    r"[^/]|/(?:Applications|Library|Users|Volumes|builds?|code|data|etc|home|media|mnt|opt|projects?|repos?|root"
    r"|src|srv|tmp|usr|var|work|workspaces?)(?:/|$)"
)
_SEARCHES = node_types("audit check crawl lint scan scanned search watch")
_FOLDERS = node_types("directories directory dirs folder folders locations places projects repos root")
_PLACES = _FOLDERS | node_types("dir path paths scope targets")
_STRINGS = node_types("string template_string")
_LISTS = node_types("array expression_list list set tuple")
_CALLS = node_types("call call_expression new_expression")
_WRAPPERS = node_types(
    "argument_list arguments as_expression binary_expression binary_operator boolean_operator "
    "parenthesized_expression satisfies_expression"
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
_CONVERSIONS = node_types(
    "Path PurePath PureWindowsPath Set WindowsPath abspath expanduser freeze frozenset list resolve set tuple"
)
_FUNCTIONS = node_types("function_declaration function_definition method_definition")
_MAX_DEPTH = 12
_MAX_ARGUMENT_ITEMS = 50
_ADDITIONS = node_types("add append extend insert push")
_OPTIONS = node_types("add_argument add_option option")


class _Use(NamedTuple):
    name: str
    """What the string is kept under, if anything."""
    is_listed: bool


def spans(path: bytes, text: bytes, on_step: OnStep = lambda: None) -> Iterator[Span]:
    if not (offsets := [match.start() for match in _MAY_HOLD_A_PATH.finditer(text)]):
        return
    is_test = is_test_file(path)  # there, paths are mostly sample data
    listed: dict[int, set[str]] = defaultdict(set)
    scopes: dict[int, Span] = {}
    for node in nodes_around(path, text, offsets, _STRINGS, on_step):
        if not (place := _path_in(node)):
            continue
        line, (name, is_listed) = line_of(node), _use_of(node)
        if scope := next((each for each in _holders(node) if _is_scope(each[0])), None):
            name, holder = scope
            if not (is_test and holder.type in ("keyword_argument", "pair")):
                scopes[holder.id] = Span(line_of(holder), line, f"{name} is typed by hand")
        elif is_listed and not is_test and (_ON_DISK.match(place) or _FOLDERS & set(words_of(name))):
            listed[line].add(place)
    yield from scopes.values()
    for line, places in listed.items():
        if len(places) > 1:
            yield Span(line, line, "this list is typed by hand")


def _path_in(node: Node) -> str:
    text = text_of(node).lstrip("rRbBuUfF").strip("\"'`") if node.type in _STRINGS else ""
    return text if _ABSOLUTE.fullmatch(text) else ""


def _is_scope(name: str) -> bool:
    words = words_of(name)
    return words[-1:] == ["roots"] or bool(_SEARCHES & set(words) and _PLACES & set(words))


def _holders(string: Node) -> Iterator[tuple[str, Node]]:
    """Yields what the string's value may end up in, with its name, however it is computed."""
    for node in islice(ancestors(string), _MAX_DEPTH):
        if node.type in _NAMED_BY:
            yield (name := field(node, _NAMED_BY[node.type]).strip("\"'")), node
            if not name.startswith("default"):
                return
        elif node.type in _CALLS:
            owner, called = _callee(node)
            if called in _ADDITIONS:
                yield owner, node
            elif called in _OPTIONS:
                yield from ((text_of(each).strip("\"'"), node) for each in parts(parts(node)[-1])[:2])
        elif node.type == "return_statement":
            function = next((each for each in ancestors(node) if each.type in _FUNCTIONS), None)
            yield field(function, "name") if function else "", node
        if node.type.endswith("statement") or node.type == "comparison_operator":
            return


def _callee(call: Node) -> tuple[str, str]:
    owner, _, called = (field(call, "function") or field(call, "constructor")).rpartition(".")
    return owner, called


def _use_of(string: Node) -> _Use:
    lists = []
    for node in islice(ancestors(string), _MAX_DEPTH):
        if node.type in _LISTS:
            lists.append(node)
        is_listed = len(lists) == 1  # in a list of lists they are pairs, such as a source and its target
        if node.type in _NAMED_BY:
            return _Use(field(node, _NAMED_BY[node.type]).strip("\"'"), is_listed)
        if node.type in _CALLS:
            owner, called = _callee(node)
            if called in _ADDITIONS:
                return _Use(owner, is_listed)
            if called not in _CONVERSIONS:
                # Other strings beside the paths make it a command line.
                is_short = is_listed and lists[0].named_child_count <= _MAX_ARGUMENT_ITEMS
                has_only_paths = is_short and all(map(_path_in, parts(lists[0]))) and called != "startswith"
                return _Use("", has_only_paths or bool(_SEARCHES & set(words_of(called)[:1])))
        elif node.type not in _WRAPPERS and node.type not in _LISTS:
            return _Use("", is_listed and node.type != "comparison_operator")
    return _Use("", False)
