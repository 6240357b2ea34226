"""Formats what `inputs` found."""

from collections.abc import Collection, Sequence

from proofrund.inputs.config_edit import setting
from proofrund.kernel.text import counted, printable, some_of

_FILES_NAMED = 200
RUNS_GIT = "It runs git here, so its PASS also ends when HEAD or the index changes: no commit would keep it."


def _folders(paths: Collection[bytes]) -> str:
    return some_of([printable(path + b"/") if path else "the top folder" for path in sorted(paths)], limit=5)


def summary(name: str, read: int, covered: int, milliseconds: int) -> str:
    return (
        f"{printable(name)} read {read} of {counted(covered, 'covered file')}, in {milliseconds / 1000:.1f}s."
    )


def audit(outside: Sequence[bytes]) -> list[str]:
    more = len(outside) - _FILES_NAMED
    return [
        f"It read {counted(len(outside), 'file')} outside its declared inputs, so it can show a false PASS:",
        *(f"  {printable(path)}" for path in outside[:_FILES_NAMED]),
        *([f"  and {more} more"] if more > 0 else []),
    ]


def audit_passed(listed: Collection[bytes], found: Collection[bytes], absent: Collection[bytes]) -> list[str]:
    lines = ["Its declared inputs cover every file that it read."]
    if listed:
        lines.append(f"It listed folders that they do not cover whole: {_folders(listed)}")
    if found:
        lines.append(f"It looked for folders in which they cover no file: {_folders(found)}")
    if absent:
        names = some_of([printable(path) for path in sorted(absent)], limit=5)
        lines.append(f"It looked for absent files that they would not cover: {names}")
    return lines


def proposal(patterns: Sequence[str]) -> list[str]:
    return ["Proposed:", f"  {setting(patterns)}"]


def kept(count: int, total: int, which: str) -> str:
    return f"With {which} inputs, {count} of the last {counted(total, 'commit')} would have kept their PASS."


def nothing_narrower(listed: Collection[bytes]) -> str:
    cause = f" It listed {_folders(listed)}, where any name may matter." if listed else ""
    return f"No file can be left out, so there is nothing to propose.{cause}"


def skipped(count: int) -> str:
    return f"It skipped {counted(count, 'test')}, whose reads are not in the trace."
