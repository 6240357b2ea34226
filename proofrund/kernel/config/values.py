"""Parses each kind of config value. A `Form` pairs a parser with the JSON Schema of what it accepts."""

import json
import re
import shlex
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, get_args

import yaml

from proofrund.kernel.config import durations, image_names
from proofrund.kernel.config.model import Bind, Results
from proofrund.kernel.config.yaml_nodes import ConfigLineError, entries, is_null
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.wildcards import compiled

MAX_PATTERN_LENGTH = 1024

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "on", "y"), True),
    **dict.fromkeys(("false", "no", "off", "n"), False),
}
_SHELL_SYNTAX = r"[|&;<>()$`*?\[~\n]|^\w+=|^(?:cd|export|source|\.|!) "


class Form(NamedTuple):
    read: Callable[[yaml.Node, str], object]
    """Parses a value, given its node and its key. Returns None to leave the field at its default."""
    schema: dict[str, Any]


def suggest(typed: str, choices: Iterable[str]) -> str:
    import difflib  # Imported lazily, because only an invalid config needs it.

    known = list(choices)
    close = difflib.get_close_matches(typed[:100].lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"use one of: {', '.join(known)}"


def _text(node: yaml.Node, what: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise ConfigLineError(
            node, f"{what} must be a single value", "put text with `: ` or brackets in quotes"
        )
    if re.search(r"[\0\ud800-\udfff]", node.value):
        raise ConfigLineError(
            node, f"{what} holds a NUL or half a character", "remove it, or use single quotes"
        )
    return str(node.value)


def _boolean(node: yaml.Node, key: str) -> bool | None:
    if is_null(node):
        return None
    text = _text(node, key)
    if text.lower() not in _BOOLEANS:
        raise ConfigLineError(node, f"{key} cannot be {text!r}", "use true or false")
    return _BOOLEANS[text.lower()]


def _one_of(words: tuple[str, ...]) -> Form:
    def read(node: yaml.Node, key: str) -> str | None:
        if is_null(node):
            return None
        text = _text(node, key)
        if text.lower() not in words:
            raise ConfigLineError(node, f"{key} cannot be {text!r}", suggest(text, words))
        return text.lower()

    return Form(read, {"anyOf": [{"enum": [*words, None]}, _any_case(words)]})


def _seconds(node: yaml.Node, key: str) -> float | None:
    if is_null(node):
        return None
    text = _text(node, key)
    if (seconds := durations.seconds_in(text)) is None:
        raise ConfigLineError(node, f"{key} cannot be {text!r}", durations.ADVICE)
    return seconds


def _positive_seconds(node: yaml.Node, key: str) -> float | None:
    seconds = _seconds(node, key)
    if seconds == 0:
        raise ConfigLineError(node, f"{key} must be more than 0", "leave it out for no limit")
    return seconds


def _command(node: yaml.Node, key: str) -> tuple[str, ...]:
    empty = ConfigLineError(node, f"{key} is empty", "name a program and its arguments, as in [pytest, -q]")
    if isinstance(node, yaml.ScalarNode):
        if is_null(node) or not node.value.strip():
            raise empty
        raise ConfigLineError(
            node, f"{key} must be a list, as no shell splits it", f"write {_as_list(node.value)}"
        )
    if not isinstance(node, yaml.SequenceNode):
        raise ConfigLineError(node, f"{key} must be a list", "write it as in [pytest, -q]")
    argv = tuple(_text(item, f"an item of {key}") for item in node.value)
    if not argv or not argv[0].strip():
        raise empty
    for item in node.value:
        # YAML reads `- #x` and `- &x` as blank items.
        if is_null(item) and not item.value:
            raise ConfigLineError(
                item, f"an item of {key} is blank", 'remove it, or put it in quotes ("" if empty)'
            )
    return argv


def _as_list(command: str) -> str:
    command = command.strip()
    try:
        argv = ["sh", "-c", command] if re.search(_SHELL_SYNTAX, command) else shlex.split(command)
    except ValueError:
        argv = ["sh", "-c", command]
    return flow_list(argv)


def flow_list(items: Iterable[str]) -> str:
    """Returns one line of YAML that parses back to these items."""
    words = (
        item if re.fullmatch(r"(?!-$)[\w./=+-]+", item) else json.dumps(item, ensure_ascii=False)
        for item in items
    )
    return f"[{', '.join(words)}]"


def _environment(node: yaml.Node, key: str) -> dict[str, str]:
    variables = {}
    for name, entry in entries(node, key).items():
        if not _text(entry.key, f"a name in {key}") or "=" in name:
            raise ConfigLineError(entry.key, f"{name!r} is not a variable's name", "write `NAME: value`")
        variables[name] = _text(entry.value, f"the value of {name!r}")
    return variables


def _patterns(node: yaml.Node, key: str) -> tuple[str, ...]:
    if is_null(node):
        return ()
    if isinstance(node, yaml.ScalarNode) and ", " in node.value:
        raise ConfigLineError(
            node, f"{key} would be one pattern", f"write {flow_list(node.value.split(', '))}"
        )
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return tuple(_pattern(item, key) for item in items)


def _some_patterns(node: yaml.Node, key: str) -> tuple[str, ...]:
    if patterns := _patterns(node, key):
        return patterns
    raise ConfigLineError(
        node, f"{key} is empty", "list some patterns, or leave it out to depend on every file"
    )


def _extra_inputs(node: yaml.Node, key: str) -> tuple[str, ...]:
    """Parses `extra_inputs`, and rejects a pattern that starts with a variable.

    An extra input may be missing, so a misread path would go unnoticed and its file would never affect a
    PASS.
    """
    patterns = _patterns(node, key)
    for pattern in patterns:
        if re.match(r"!?\$[{A-Z]", pattern):
            cause = f"the variable of {pattern!r} in {key} is not expanded"
            raise ConfigLineError(node, cause, "write a path such as .env, ../shared/.env or ~/.npmrc")
    return patterns


def _pattern(node: yaml.Node, key: str) -> str:
    pattern = _text(node, f"a pattern in {key}")
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ConfigLineError(
            node, f"a pattern in {key} is over {MAX_PATTERN_LENGTH} characters", "shorten it"
        )
    if "\n" in pattern or pattern.startswith("#") or not pattern.removeprefix("!").strip():
        cause = f"{pattern!r} in {key} is not a gitignore pattern"
        raise ConfigLineError(node, cause, "write one an item, as in [src/, '*.py']")
    if re.search(r"(?<!\\)\{[^{}]*,[^{}]*\}", pattern):
        raise ConfigLineError(
            node, f"the braces of {pattern!r} in {key} are not expanded", "write a pattern for each"
        )
    try:
        compiled(pattern.removeprefix("!"))
    except ConfigError as error:
        raise ConfigLineError(
            node, str(error), "to mean the character itself, put a backslash before it"
        ) from None
    return pattern


def _names(node: yaml.Node, key: str) -> tuple[str, ...]:
    if is_null(node):
        return ()
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return tuple(dict.fromkeys(_text(item, f"a name in {key}") for item in items))


def _examples(node: yaml.Node, key: str) -> tuple[str, ...]:
    items = node.value if isinstance(node, yaml.SequenceNode) else [] if is_null(node) else [node]
    return tuple(_text(item, f"an example in {key}") for item in items)


def _count(node: yaml.Node, key: str) -> int:
    text = _text(node, key)
    if not re.fullmatch(r"[0-9]{1,3}", text):
        raise ConfigLineError(node, f"{key} is {text!r}", "write a whole number below 1000")
    return int(text)


def _sentence(node: yaml.Node, key: str) -> str:
    return "" if is_null(node) else " ".join(_text(node, key).split())


def _image(node: yaml.Node, key: str) -> str:
    text = _text(node, key)
    if is_null(node) or not image_names.is_image_name(text):
        raise ConfigLineError(node, f"{key} cannot be {text[:100]!r}", image_names.ADVICE)
    return text


def _exit_codes(node: yaml.Node, key: str) -> tuple[int, ...]:
    if is_null(node):
        return ()
    codes = set()
    for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
        text = _text(item, f"an exit code in {key}")
        if not re.fullmatch(r"[0-9]{1,3}", text) or not 1 <= int(text) <= 255:
            raise ConfigLineError(item, f"{key} cannot hold {text!r}", "list exit codes from 1 to 255")
        codes.add(int(text))
    return tuple(sorted(codes))


def _reasons(node: yaml.Node, key: str) -> dict[str, str]:
    if not is_null(node) and not isinstance(node, yaml.MappingNode):
        raise ConfigLineError(node, f"{key} must give each item a reason", "write `ITEM: reason` under it")
    reasons = {}
    for item, entry in entries(node, key).items():
        if not _text(entry.key, f"an item in {key}").strip() or "\n" in item:
            raise ConfigLineError(entry.key, f"{item!r} in {key} is not one line", "write `ITEM: reason`")
        reasons[item] = _sentence(entry.value, f"the reason for {item!r}")
        if not reasons[item]:
            raise ConfigLineError(entry.key, f"{item!r} in {key} has no reason", "say why it is skipped")
    return reasons


def _any_case(words: Iterable[str]) -> dict[str, Any]:
    spellings = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return {"type": "string", "pattern": f"^({'|'.join(spellings)})$"}


def _duration_schema(bound: str) -> dict[str, Any]:
    return {"type": ["number", "string", "null"], bound: 0, "pattern": durations.PATTERN}


_SCALAR = {"type": ["string", "number", "boolean", "null"]}
_PATTERN = {"type": ["string", "number", "boolean"], "minLength": 1, "maxLength": MAX_PATTERN_LENGTH}

BOOLEAN = Form(_boolean, {"anyOf": [{"type": ["boolean", "null"]}, _any_case(_BOOLEANS)]})
COUNT = Form(_count, {"type": "integer", "minimum": 0, "maximum": 999})
IMAGE = Form(_image, {"type": "string", "pattern": image_names.PATTERN, "maxLength": image_names.MAX_LENGTH})
TEXT = Form(_text, _SCALAR)
SENTENCE = Form(_sentence, _SCALAR)
_EXIT_CODE = {"type": "integer", "minimum": 1, "maximum": 255}
EXIT_CODES = Form(_exit_codes, {"anyOf": [{"type": ["array", "null"], "items": _EXIT_CODE}, _EXIT_CODE]})
REASONS = Form(
    _reasons,
    {"type": ["object", "null"], "additionalProperties": {"type": ["string", "number", "boolean"]}},
)
BIND = _one_of(get_args(Bind))
RESULTS = _one_of(get_args(Results))
DURATION = Form(_positive_seconds, _duration_schema("exclusiveMinimum"))
DURATION_OR_ZERO = Form(lambda node, key: _seconds(node, key) or None, _duration_schema("minimum"))
COMMAND = Form(_command, {"type": "array", "items": _SCALAR, "minItems": 1})
ENVIRONMENT = Form(
    _environment,
    {"type": ["object", "null"], "propertyNames": {"pattern": "^[^=]+$"}, "additionalProperties": _SCALAR},
)
PATTERNS = Form(_patterns, {"anyOf": [{"type": ["array", "null"], "items": _PATTERN}, _PATTERN]})
NAMES = Form(_names, {"anyOf": [{"type": "array", "items": _SCALAR}, _SCALAR]})
GUARD_TEXT = Form(lambda node, key: None if is_null(node) else _text(node, key), _SCALAR)
EXAMPLES = Form(_examples, NAMES.schema)
EXTRA_INPUTS = Form(_extra_inputs, PATTERNS.schema)
SOME_PATTERNS = Form(
    _some_patterns, {"anyOf": [{"type": "array", "items": _PATTERN, "minItems": 1}, _PATTERN]}
)
