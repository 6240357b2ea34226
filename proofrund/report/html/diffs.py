"""Splits a file's diff into lines, each with its CSS class."""

from proofrund.report.html.terminal import visible

MAX_LINES = 1000
_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


def diff_lines(diff: str) -> list[tuple[str, str]]:
    lines = diff.removesuffix("\n").split("\n")
    first_hunk = next((number for number, line in enumerate(lines) if line.startswith("@@")), 0)
    # The page already names the file, so only the mode lines of git's header are kept.
    modes = [line for line in lines[:first_hunk] if line.startswith(("old mode", "new mode"))]
    lines = modes + lines[first_hunk:]
    shown = [(_CLASSES.get(line[:1], ""), visible(line)) for line in lines[:MAX_LINES]]
    if (more := len(lines) - MAX_LINES) > 0:
        shown.append(("hunk", f"and {more:,} more lines; `proofrun fix export` has them all"))
    return shown
