"""Turns what a command printed into text of a size that an agent can read."""

import re

from proofrund.kernel.runner.results.outcomes import TERMINAL_CODES

LIMIT = 16_000
"""The most characters in a tool's result."""
_NOTE_SIZE = 100


def plain(printed: bytes) -> str:
    """Returns the text without colours and other terminal codes."""
    return re.sub(TERMINAL_CODES, b"", printed).decode(errors="replace")


def shortened(text: str, limit: int = LIMIT) -> str:
    """Cuts the middle out of a long text. It keeps more of the end, where runners put their failures."""
    if len(text) <= limit:
        return text
    kept = max(limit - _NOTE_SIZE, 0)
    start, end = kept // 4, len(text) - (kept - kept // 4)
    return f"{text[:start]}\n[proofrun: {end - start} characters left out, from offset {start}]\n{text[end:]}"


def page(text: str, offset: int, limit: int) -> str:
    """Returns the text from `offset` on, and where to go on if it does not fit."""
    if offset >= len(text):
        return f"[proofrun: the output has {len(text)} characters]\n"
    end = offset + max(limit - _NOTE_SIZE, 1)
    more = f"\n[proofrun: {len(text) - end} more characters, from offset {end}]\n" if end < len(text) else ""
    return text[offset:end] + more
