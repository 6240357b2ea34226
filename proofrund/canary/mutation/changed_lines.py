"""Finds the lines that were added to or removed from a file."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from proofrund.kernel.fingerprint.tree import FILE
from proofrund.kernel.scratch.diffs import Version, text_diffs


class LineChanges(NamedTuple):
    removed: set[int]
    """Numbers of lines in the old text."""
    added: set[int]


def changed_lines(versions: Mapping[bytes, tuple[bytes, bytes]]) -> dict[bytes, set[int]]:
    return {path: lines.added for path, lines in line_changes(versions).items()}


def line_changes(versions: Mapping[bytes, tuple[bytes, bytes]]) -> dict[bytes, LineChanges]:
    """Returns the lines in which each file's old and new text differ.

    Lines count from 1. A change of line endings is ignored.
    """
    old, new = (
        {path: Version(FILE, _with_plain_ends(texts[side])) for path, texts in versions.items()}
        for side in (0, 1)
    )
    diffs = text_diffs(old, new) if versions else {}
    return {path: LineChanges(_marked(diff, b"-"), _marked(diff, b"+")) for path, diff in diffs.items()}


def _with_plain_ends(text: bytes) -> bytes:
    return text and text.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"


def _marked(diff: bytes, sign: bytes) -> set[int]:
    marked, number = set(), None
    for line in diff.split(b"\n"):
        if hunk := re.match(rb"@@[^@]* \%b(\d+)" % sign, line):
            number = int(hunk[1])
        elif number is not None and line[:1] in (sign, b" "):
            if line[:1] == sign:
                marked.add(number)
            number += 1
    return marked
