"""Builds the forms of a scenario's values. As in the config, each pairs a parser with its JSON Schema."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import yaml

from proofrund.kernel.config import values
from proofrund.kernel.config.values import Form
from proofrund.kernel.config.yaml_nodes import ConfigLineError, entries, is_null

_LONGEST_WAIT = 3600


def text_in(node: yaml.Node, key: str) -> str:
    """Returns a value as it was written, so `1.50` and `no` stay text."""
    if is_null(node) and not node.value:  # YAML also reads `key: #1` as this
        raise ConfigLineError(
            node, f"{key} has no value", 'give one, in quotes if it starts with # ("" if empty)'
        )
    return str(values.TEXT.read(node, key))


def matching(pattern: str, advice: str, /, **schema: Any) -> Form:
    def read(node: yaml.Node, key: str) -> object:
        if not re.fullmatch(pattern, text := text_in(node, key)):
            raise ConfigLineError(node, f"{key} cannot be {text[:100]!r}", advice)
        return text

    return Form(read, schema or {"type": "string", "pattern": f"^({pattern})$"})


def whole_number(least: int, most: int) -> Form:
    def read(node: yaml.Node, key: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text := text_in(node, key)) or not least <= int(text) <= most:
            raise ConfigLineError(
                node, f"{key} cannot be {text[:100]!r}", f"use a number from {least} to {most}"
            )
        return int(text)

    return Form(read, {"type": "integer", "minimum": least, "maximum": most})


def word_of(words: Sequence[str]) -> Form:
    def read(node: yaml.Node, key: str) -> str:
        if (text := text_in(node, key)) not in words:
            raise ConfigLineError(node, f"{key} cannot be {text[:100]!r}", values.suggest(text, words))
        return text

    return Form(read, {"enum": list(words)})


def list_of(item: Form, most: int) -> Form:
    def read(node: yaml.Node, key: str) -> tuple[object, ...]:
        if not isinstance(node, yaml.SequenceNode):
            raise ConfigLineError(node, f"{key} must be a list", "start each item's line with `- `")
        if len(node.value) > most:
            raise ConfigLineError(node, f"{key} has over {most} items", "split the scenario")
        return tuple(item.read(each, f"an item of {key}") for each in node.value)

    return Form(read, {"type": "array", "items": item.schema, "maxItems": most})


def mapping(
    build: Callable[..., object], forms: Mapping[str, Form], example: str, *choices: Sequence[str]
) -> Form:
    """Returns the form of a mapping, which must have exactly one key of each of `choices`."""

    def read(node: yaml.Node, what: str) -> object:
        if not isinstance(node, yaml.MappingNode):
            raise ConfigLineError(node, f"{what} must be a mapping", f"write it as in {example}")
        found = entries(node, what)
        for key, entry in found.items():
            if key not in forms:
                advice = values.suggest(key, forms)
                if node.flow_style and is_null(entry.value):
                    advice = f"put text with a comma in quotes, or else {advice}"
                raise ConfigLineError(entry.key, f"unknown key {key[:100]!r} in {what}", advice)
        for choice in choices:
            given = [key for key in choice if key in found]
            if not given:
                raise ConfigLineError(
                    node, f"{what} has no {_listed(choice, 'or')}", f"write it as in {example}"
                )
            if given[1:]:
                raise ConfigLineError(node, f"{what} has {_listed(given, 'and')}", "keep one of them")
        return build(**{key: forms[key].read(entry.value, key) for key, entry in found.items()})

    schema: dict[str, Any] = {
        "type": "object",
        "properties": {key: form.schema for key, form in forms.items()},
        "additionalProperties": False,
    }
    if required := [choice[0] for choice in choices if len(choice) == 1]:
        schema["required"] = required
    if others := [{"oneOf": [{"required": [key]} for key in choice]} for choice in choices if choice[1:]]:
        schema["allOf"] = others
    return Form(read, schema)


def described(form: Form, description: str) -> Form:
    return Form(form.read, {"description": description} | form.schema)


def _listed(keys: Sequence[str], joint: str) -> str:
    return f" {joint} ".join(f"`{key}`" for key in keys)


def _wait(node: yaml.Node, key: str) -> object:
    seconds = values.DURATION_OR_ZERO.read(node, key)
    if not isinstance(seconds, float) or not 0.001 <= seconds <= _LONGEST_WAIT:
        raise ConfigLineError(node, f"{key} must be more than 0 and at most 1h", "write it as in 10s")
    return seconds


_SCALAR = ["string", "number", "boolean"]
TEXT = Form(text_in, {"type": _SCALAR})
SOME_TEXT = matching(r"(?s)\s*\S.*", "it must not be blank", type=_SCALAR, pattern=r"\S")
PATH = matching(r"/([^/\\\x00-\x20][^\\\x00-\x20]*)?", "write a path in the app with no spaces, as in /cart")
WAIT = Form(_wait, values.DURATION.schema | {"type": ["number", "string"], "maximum": _LONGEST_WAIT})
