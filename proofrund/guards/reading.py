"""Reads source files and their names, for the built-in guards."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from tree_sitter import Node

from proofrund.guards.records import CannotTellError, OnStep
from proofrund.kernel import syntax
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.syntax import JAVASCRIPT, PYTHON, language_of

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SHEBANG = re.compile(rb"#!.*\b(python|node)")
_MAX_KEPT_BYTES = 200_000
_ADVICE = "leave it out with the guard's `files`"
_MAX_DEPTH = 1000
"""Finding a node's parent takes a walk from the root, so each level makes every step slower."""


def may_be_source(path: bytes) -> bool:
    return language_of(path) in (PYTHON, JAVASCRIPT) or not posixpath.splitext(path)[1]


def source_name(path: bytes, text: bytes) -> bytes | None:
    """Returns the path with a suffix that gives its language. A script says that in its first line."""
    if language_of(path):
        return path
    match = _SHEBANG.match(text[:200])
    return path + (b".py" if match[1] == b"python" else b".js") if match else None


def nodes_around(
    path: bytes, text: bytes, offsets: Iterable[int], types: Collection[str], on_step: OnStep
) -> Iterator[Node]:
    """Yields the nodes of these types that closely surround the offsets. Raises `CannotTellError`."""
    # The last small tree is kept, since the next guard reads the same text.
    root = _parse_once(path, text) if len(text) <= _MAX_KEPT_BYTES else _parse(path, text)
    seen = set()
    for offset in offsets:
        on_step()
        for node in syntax.nodes_at(root, [offset], types):
            if node.id not in seen:
                seen.add(node.id)
                yield node


def _parse(path: bytes, text: bytes) -> Node:
    if syntax.is_too_long(text):
        raise CannotTellError(f"it has over {syntax.MAX_TOKENS:,} words and signs; {_ADVICE}")
    if syntax.is_deeper_than(root := syntax.parse(path, text), _MAX_DEPTH):
        raise CannotTellError(f"it is nested over {_MAX_DEPTH:,} levels deep; {_ADVICE}")
    return root


_parse_once = lru_cache(maxsize=1)(_parse)


def words_of(name: str) -> list[str]:
    """Returns the lower-case words of the last part of a dotted name, in snake case or camel case."""
    return [word.lower() for word in _WORD.findall(name.rpartition(".")[2][-200:])]


def is_test_file(path: bytes) -> bool:
    return Classifier("", ()).is_in_layouts(path)
