"""Finds the lines that were added or changed in a file."""

import re
from collections.abc import Mapping

from proofrund.kernel.fingerprint.tree import FILE
from proofrund.kernel.scratch.diffs import Version, text_diffs


def changed_lines(versions: Mapping[bytes, tuple[bytes, bytes]]) -> dict[bytes, set[int]]:
    """Returns the numbers of each file's added or changed lines, given its old and new text.

    Lines count from 1. A change of line endings is ignored.
    """
    old, new = (
        {path: Version(FILE, _with_plain_ends(texts[side])) for path, texts in versions.items()}
        for side in (0, 1)
    )
    return {path: _added(diff) for path, diff in text_diffs(old, new).items()} if versions else {}


def _with_plain_ends(text: bytes) -> bytes:
    return text and text.replace(b"\r\n", b"\n").removesuffix(b"\n") + b"\n"


def _added(diff: bytes) -> set[int]:
    added, number = set(), None
    for line in diff.split(b"\n"):
        if hunk := re.match(rb"@@ -\S+ \+(\d+)", line):
            number = int(hunk[1])
        elif number is not None and line[:1] in (b"+", b" "):
            if line[:1] == b"+":
                added.add(number)
            number += 1
    return added
