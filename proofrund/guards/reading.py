"""Reads source files and their names, for the built-in guards."""

import re
from functools import lru_cache

from tree_sitter import Node

from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.syntax import parse

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MAX_KEPT_BYTES = 200_000
_parse_once = lru_cache(maxsize=1)(parse)


def tree_of(path: bytes, text: bytes) -> Node:
    """Keeps the last small tree, since the next guard reads the same text."""
    return _parse_once(path, text) if len(text) <= _MAX_KEPT_BYTES else parse(path, text)


def words_of(name: str) -> list[str]:
    """Returns the lower-case words of the last part of a dotted name, in snake case or camel case."""
    return [word.lower() for word in _WORD.findall(name.rpartition(".")[2][-200:])]


def is_test_file(path: bytes) -> bool:
    return Classifier("", ()).is_in_layouts(path)
