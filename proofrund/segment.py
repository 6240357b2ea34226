"""Formats the status segment of a shell prompt.

The launcher imports this module to print "unknown", so it imports nothing.
"""

Segment = tuple[str, str, str]
"""The state, an ANSI colour code, and text that is safe in every format without escaping."""

OUTSIDE = "", "", ""
UNKNOWN = "unknown", "2", "unknown"

_TMUX = {"32": "fg=green", "31": "fg=red", "33": "fg=yellow", "2": "dim"}


def formatted(segment: Segment, style: str) -> str:
    state, colour, text = segment
    if style == "json":
        return f'{{"state": "{state}", "summary": "{text}"}}\n'
    if style == "shell":
        return f"{state}|{colour}|{text}\n"
    if not text:
        return ""
    if style == "ansi":
        return f"\x1b[{colour}m{text}\x1b[0m\n"
    if style == "tmux":
        return f"#[{_TMUX[colour]}]{text}#[default]\n"
    return text + "\n"
