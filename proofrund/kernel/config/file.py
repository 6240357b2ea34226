"""Reads `.proofrun.yml`. Its keys are the fields of `Config` and `Check`; `FORMS` holds each key's parser."""

import os
import re
import stat
from typing import Any

import yaml

from proofrund.kernel.config import values
from proofrund.kernel.config.model import Check, Config, Guard
from proofrund.kernel.config.yaml_nodes import ConfigLineError, Entry, compose, entries
from proofrund.kernel.errors import ConfigError

MAX_BYTES = 1024 * 1024
ANCHOR_KEY_PREFIXES = ("x-", ".")

# These could redraw or reorder a status line.
_CONTROL_CHARACTER = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_NOT_IN_A_CONTAINER = {
    "each": "items cannot be run in a container",
    "outputs": "what it builds stays in its copy of the code",
}
_GUARD_NAME = r"[A-Za-z0-9_.-]+"


def config_bytes(path: str) -> bytes:
    try:
        # Opening a pipe would wait for a writer.
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise ConfigError(f"{path}: not a regular file; replace it with one")
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read: {error.strerror}") from None


def parse_config(data: bytes, shown_as: str) -> Config:
    try:
        if len(data) > MAX_BYTES:
            raise ConfigLineError(1, "the file is over 1 MB", "make it smaller")
        root = compose(data)
        found = entries(root, "the config") if root else {}
        settings = {key: entry for key, entry in found.items() if not key.startswith(ANCHOR_KEY_PREFIXES)}
        return Config(**_fields(Config, settings, "at the top level"))
    except ConfigLineError as mistake:
        raise ConfigError(f"{shown_as}:{mistake.line}: {mistake}") from None


def _fields(struct: type[Config | Check | Guard], found: dict[str, Entry], where: str) -> dict[str, Any]:
    fields = {}
    for key, entry in found.items():
        if key not in struct.__struct_fields__:
            raise ConfigLineError(
                entry.key, f"unknown key {key!r} {where}", _advice(struct, key, entry.value)
            )
        if (value := FORMS[key].read(entry.value, key)) is not None:
            fields[key] = value
    return fields


def _advice(struct: type[Config | Check | Guard], key: str, value: yaml.Node) -> str:
    if struct is Guard:
        return values.suggest(key, struct.__struct_fields__)
    if key in Config.__struct_fields__:
        return "move it to the top level"
    if key in Check.__struct_fields__:
        return "indent it under a check"
    if isinstance(value, yaml.MappingNode) and "command" in entries(value, repr(key)):
        return "a check goes one level under `checks:`, and a key that only holds an anchor starts with x-"
    return values.suggest(key, struct.__struct_fields__)


def _checks(node: yaml.Node, key: str) -> dict[str, Check]:
    declared = entries(node, key)
    checks = {name: _check(name, entry) for name, entry in declared.items()}
    if any(check.needs for check in checks.values()):
        from proofrund.kernel.config.needs import validate_needs  # most configs do without it

        validate_needs(checks, declared)
    return checks


def _check(name: str, declared: Entry) -> Check:
    if not name.strip() or re.search(_CONTROL_CHARACTER, name):
        cause = f"the check name {name!r} is empty or holds a control character"
        raise ConfigLineError(declared.key, cause, "use a name such as test")
    found = entries(declared.value, f"check {name!r}") if isinstance(declared.value, yaml.MappingNode) else {}
    fields = _fields(Check, found, f"in check {name!r}")
    if "command" not in fields:
        cause = f"check {name!r} has no `command` key"
        raise ConfigLineError(declared.key, cause, "indent a line such as `command: [pytest, -q]` under it")
    check = Check(**fields)
    if check.inputs and check.bind == "head":
        cause = f"check {name!r} has inputs, which imply `bind: content`"
        raise ConfigLineError(found["bind"].key, cause, "remove `bind: head` or the inputs")
    if check.skip and not check.each:
        cause = f"check {name!r} has `skip`, but no `each` to find items"
        raise ConfigLineError(found["skip"].key, cause, "add `each` or remove `skip`")
    if check.setup and not check.image:
        cause = f"check {name!r} has `setup`, but no `image` to run it in"
        raise ConfigLineError(
            found["setup"].key, cause, "add `image`, or make it a check that this one needs"
        )
    for key, why in _NOT_IN_A_CONTAINER.items():
        if check.image and getattr(check, key):
            cause = f"check {name!r} has `{key}` and `image`, but {why}"
            raise ConfigLineError(found[key].key, cause, "remove one of them")
    return check


def _guards(node: yaml.Node, key: str) -> dict[str, Guard]:
    from proofrund.kernel.config.guards import mistake_in  # most configs do without it

    guards = {}
    for name, declared in entries(node, key).items():
        if not re.fullmatch(_GUARD_NAME, name):
            cause = f"{name!r} cannot be a guard's name"
            raise ConfigLineError(declared.key, cause, "use letters, digits, dots and hyphens")
        found = entries(declared.value, f"guard {name!r}")
        guards[name] = Guard(**_fields(Guard, found, f"in guard {name!r}"))
        if mistake := mistake_in(name, guards[name]):
            raise ConfigLineError(declared.key, f"guard {name!r} {mistake[0]}", mistake[1])
    return guards


FORMS = {
    "checks": values.Form(
        _checks,
        {
            "type": ["object", "null"],
            "propertyNames": {"minLength": 1},
            "additionalProperties": {"$ref": "#/$defs/Check"},
        },
    ),
    "guards": values.Form(
        _guards,
        {
            "type": ["object", "null"],
            "propertyNames": {"pattern": f"^{_GUARD_NAME}$"},
            "additionalProperties": {"anyOf": [{"$ref": "#/$defs/Guard"}, {"type": "null"}]},
        },
    ),
    "pattern": values.GUARD_TEXT,
    "message": values.GUARD_TEXT,
    "files": values.PATTERNS,
    "flags": values.EXAMPLES,
    "leaves": values.EXAMPLES,
    "bind": values.BIND,
    "ignore": values.PATTERNS,
    "command": values.COMMAND,
    "required": values.BOOLEAN,
    "timeout": values.DURATION_OR_ZERO,
    "env": values.ENVIRONMENT,
    "inputs": values.SOME_PATTERNS,
    "extra_inputs": values.EXTRA_INPUTS,
    "outputs": values.PATTERNS,
    "needs": values.NAMES,
    "results": values.RESULTS,
    "regenerates": values.PATTERNS,
    "max_age": values.DURATION,
    "auto": values.BOOLEAN,
    "description": values.SENTENCE,
    "cannot_tell": values.EXIT_CODES,
    "each": values.COMMAND,
    "skip": values.REASONS,
    "image": values.IMAGE,
    "setup": values.COMMAND,
    "max_repairs": values.COUNT,
    "junit": values.PATTERNS,
    "artifacts": values.PATTERNS,
    "dependencies": values.PATTERNS,
}
