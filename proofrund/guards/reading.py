"""Reads source files and their names, for the built-in guards."""

import posixpath
import re
from functools import lru_cache

from tree_sitter import Node

from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.syntax import JAVASCRIPT, PYTHON, language_of, parse

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SHEBANG = re.compile(rb"#!.*\b(python|node)")
_MAX_KEPT_BYTES = 200_000
_parse_once = lru_cache(maxsize=1)(parse)


def may_be_source(path: bytes) -> bool:
    return language_of(path) in (PYTHON, JAVASCRIPT) or not posixpath.splitext(path)[1]


def source_name(path: bytes, text: bytes) -> bytes | None:
    """Returns the path with a suffix that gives its language. A script says that in its first line."""
    if language_of(path):
        return path
    match = _SHEBANG.match(text[:200])
    return path + (b".py" if match[1] == b"python" else b".js") if match else None


def tree_of(path: bytes, text: bytes) -> Node:
    """Keeps the last small tree, since the next guard reads the same text."""
    return _parse_once(path, text) if len(text) <= _MAX_KEPT_BYTES else parse(path, text)


def words_of(name: str) -> list[str]:
    """Returns the lower-case words of the last part of a dotted name, in snake case or camel case."""
    return [word.lower() for word in _WORD.findall(name.rpartition(".")[2][-200:])]


def is_test_file(path: bytes) -> bool:
    return Classifier("", ()).is_in_layouts(path)
