"""Reads the names of identifiers and files, for the built-in guards."""

import re

from proofrund.kernel.sources.test_files import Classifier

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words_of(name: str) -> list[str]:
    """Returns the lower-case words of the last part of a dotted name, in snake case or camel case."""
    return [word.lower() for word in _WORD.findall(name.rpartition(".")[2][-200:])]


def is_test_file(path: bytes) -> bool:
    return Classifier("", ()).is_in_layouts(path)
