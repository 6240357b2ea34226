"""Parses YAML into a tree of limited size, whose nodes keep their line numbers and original text."""

from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer
from yaml.reader import ReaderError
from yaml.resolver import Resolver

MAX_DEPTH = 50
MAX_VALUES = 20_000
MAX_CHARACTERS = 4_000_000

_STANDARD_TAG = "tag:yaml.org,2002:"
# libyaml is faster and accepts the same tabs as Go's YAML. Only its events are used: its composer recurses
# without a bound and would crash the process.
_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class ConfigLineError(Exception):
    """An error on one line of the config, with advice on how to correct it."""

    def __init__(self, at: yaml.Node | yaml.Event | int, cause: str, suggestion: str) -> None:
        super().__init__(f"{cause}; {suggestion}")
        self.line = at if isinstance(at, int) else line_of(at)


class Entry(NamedTuple):
    key: yaml.Node
    value: yaml.Node


def compose(data: bytes) -> yaml.Node | None:
    """Returns the root of the only document in `data`, or None if there is no document."""
    try:
        return _BoundedComposer(data).only_document()
    except ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise ConfigLineError(line, f"unreadable text ({error.reason})", "save it as plain UTF-8") from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_mistake(error, data) from None


def line_of(item: yaml.Node | yaml.Event) -> int:
    return item.start_mark.line + 1 if item.start_mark else 1


def is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.tag == _STANDARD_TAG + "null"


def entries(node: yaml.Node, what: str) -> dict[str, Entry]:
    """Returns a mapping's entries in order, with `<<` applied. Its own keys win, then the earliest merged."""
    if is_null(node):
        return {}
    if not isinstance(node, yaml.MappingNode):
        raise ConfigLineError(node, f"{what} must be a mapping", "write indented `name: value` lines")
    found: dict[str, Entry] = {}
    own: dict[str, yaml.Node] = {}
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise ConfigLineError(key, f"a key in {what} is not text", "put it in quotes")
        if key.value in own:
            first = line_of(own[key.value])
            raise ConfigLineError(
                key, f"{key.value!r} is repeated in {what}", f"keep this one or line {first}"
            )
        own[key.value] = key
        if key.tag != _STANDARD_TAG + "merge":
            found[key.value] = Entry(key, value)
            continue
        for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
            found |= {name: entry for name, entry in entries(source, "`<<`").items() if name not in found}
    return found


class _Extent(NamedTuple):
    """What a node adds to the document each time an alias repeats it."""

    depth: int
    values: int
    characters: int


class _BoundedComposer(Composer, Resolver):
    def __init__(self, data: bytes) -> None:
        Composer.__init__(self)
        Resolver.__init__(self)
        parser: Any = _Parser(data)
        self.check_event = parser.check_event
        self.peek_event = parser.peek_event
        self.get_event = parser.get_event
        self._extents: dict[str, _Extent] = {}
        self._depth = self._deepest = self._values = self._characters = 0

    def only_document(self) -> yaml.Node | None:
        root = self.get_node() if self._has_document() else None
        if self._has_document():
            raise ConfigLineError(self.peek_event(), "a second YAML document starts here", "remove the `---`")
        return root

    def _has_document(self) -> bool:
        if self.check_event(yaml.StreamStartEvent):
            self.get_event()
        return not self.check_event(yaml.StreamEndEvent)

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._extents:
                cause = f"*{event.anchor} names no anchor that ends above it"
                raise ConfigLineError(
                    event, cause, "define it first, or put text that starts with * in quotes"
                )
            self._add(event, self._extents[event.anchor])
            return super().compose_node(parent, index)
        # YAML would silently drop the `!` of a negated pattern or command.
        if event.tag and not event.tag.startswith(_STANDARD_TAG):
            raise ConfigLineError(
                event, f"YAML reads {event.tag!r} as a tag", "put text that starts with ! in quotes"
            )

        deepest, values, characters = self._deepest, self._values, self._characters
        self._deepest = 0
        self._add(event, _Extent(1, 1, len(getattr(event, "value", ""))))
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor:
            self._extents[event.anchor] = _Extent(
                self._deepest - self._depth, self._values - values, self._characters - characters
            )
        self._deepest = max(self._deepest, deepest)
        return node

    def _add(self, event: yaml.Event, extent: _Extent) -> None:
        self._deepest = max(self._deepest, self._depth + extent.depth)
        self._values += extent.values
        self._characters += extent.characters
        if self._deepest > MAX_DEPTH:
            raise ConfigLineError(event, f"nested more than {MAX_DEPTH} levels deep", "flatten it")
        if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            cause = f"over {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters with aliases written out"
            raise ConfigLineError(event, cause, "make it smaller")


def _syntax_mistake(error: yaml.MarkedYAMLError, data: bytes) -> ConfigLineError:
    lines = data.splitlines()
    line = max(1, min(error.problem_mark.line + 1 if error.problem_mark else 1, len(lines)))
    text = b"".join(lines[line - 1 : line])
    if b"\t" in text[: len(text) - len(text.lstrip())]:
        return ConfigLineError(line, "a tab in the indentation", "indent with spaces")
    cause = f"invalid YAML: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context} on line {error.context_mark.line + 1})"
    if "alias" in cause:
        return ConfigLineError(line, cause, "put text that starts with * in quotes")
    return ConfigLineError(
        line, cause, "check the indentation and brackets, and put text with punctuation in 'quotes'"
    )
