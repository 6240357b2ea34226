"""Splits identifiers into words, for the built-in guards."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words_of(name: str) -> list[str]:
    """Returns the lower-case words of the last part of a dotted name, in snake case or camel case."""
    return [word.lower() for word in _WORD.findall(name.rpartition(".")[2][-200:])]
