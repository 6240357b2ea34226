"""Reads other tools' config files. A missing or broken file reads as empty; its own tool reports that."""

import json
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

MAX_CHARACTERS = 1024 * 1024


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_CHARACTERS)
    except OSError:
        return ""


def read_toml(path: Path) -> dict[str, Any]:
    return _parsed(path, tomllib.loads)


def read_json(path: Path) -> dict[str, Any]:
    return _parsed(path, json.loads)


def _parsed(path: Path, parse: Callable[[str], object]) -> dict[str, Any]:
    try:
        return table(parse(read_text(path)))
    except (ValueError, RecursionError):
        return {}


def table(value: object, *keys: str) -> dict[str, Any]:
    """Returns the mapping under these keys, or an empty one."""
    for key in keys:
        value = table(value).get(key)
    return value if isinstance(value, dict) else {}


def has_any(folder: Path, *names: str) -> bool:
    return any((folder / name).is_file() for name in names)


def lock_file_to_come(folder: Path, name: str) -> tuple[str, ...]:
    """Returns an ignore pattern for a lock file that does not exist yet. An existing one is an input."""
    return () if has_any(folder, name) else (f"/{name}",)
