"""Builds the JSON Schema of `.proofrun.yml`, for editors."""

from typing import Any, get_args

import msgspec

from proofrund.kernel.config.file import ANCHOR_KEY_PREFIXES, FORMS
from proofrund.kernel.config.model import CONFIG_NAME, Check, Config, Guard


def config_schema() -> dict[str, Any]:
    anchor_keys = "|".join(prefix.replace(".", "[.]") for prefix in ANCHOR_KEY_PREFIXES)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": CONFIG_NAME,
        **_mapping_schema(Config),
        "type": ["object", "null"],
        "patternProperties": {f"^({anchor_keys})": {"description": "Holds YAML anchors; otherwise unused."}},
        "$defs": {"Check": _mapping_schema(Check), "Guard": _mapping_schema(Guard)},
    }


def _mapping_schema(struct: type[msgspec.Struct]) -> dict[str, Any]:
    fields = msgspec.structs.fields(struct)
    return {
        "type": "object",
        "properties": {field.name: _description(field.type) | FORMS[field.name].schema for field in fields},
        "required": [field.name for field in fields if field.required],
        "additionalProperties": False,
    }


def _description(annotation: object) -> dict[str, Any]:
    match get_args(annotation):
        case (_, msgspec.Meta(description=str(text))):
            return {"description": text}
    return {}
