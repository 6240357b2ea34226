"""Telling a test file that was added to from one that was rewritten."""

import re

_IMPORT = re.compile(rb"(import|from|use) |(const|let|var) .*= require\(")


def only_adds(old: bytes, new: bytes) -> bool:
    """Whether every old line is still there, in order. A new test may need an import widened."""
    remaining = iter(_lines(new))
    return all(line in remaining for line in _lines(old) if line and not _IMPORT.match(line))


def _lines(text: bytes) -> list[bytes]:
    return [line.strip().rstrip(b",") for line in text.splitlines()]
