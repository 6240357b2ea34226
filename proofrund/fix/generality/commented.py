"""Combines one version's code with the other's text, to expose a test that only reads the source."""

from collections.abc import Collection

from proofrund.fix.generality.patch import SourceFile
from proofrund.kernel.syntax import PYTHON


def old_code_with_new_text(file: SourceFile) -> bytes:
    return _with_comments(file, file.old, file.lines.removed, file.new, file.lines.added)


def new_code_with_old_text(file: SourceFile) -> bytes:
    return _with_comments(file, file.new, file.lines.added, file.old, file.lines.removed)


def _with_comments(
    file: SourceFile, code: bytes, own: Collection[int], other: bytes, others: Collection[int]
) -> bytes:
    """Returns `code`, with the lines that only `other` has put in their places as comments."""
    mark = b"# " if file.language == PYTHON else b"// "
    remaining = list(enumerate(code.split(b"\n"), 1))[::-1]
    lines = []
    for number, line in enumerate(other.split(b"\n"), 1):
        if number in others:
            lines.append(line.removesuffix(line.lstrip()) + mark + line.lstrip())
            continue
        while remaining and remaining[-1][0] in own:
            lines.append(remaining.pop()[1])
        lines += [remaining.pop()[1]] if remaining else []
    result = b"\n".join([*lines, *(line for _, line in reversed(remaining))])
    return result if file.tokens(result) == file.tokens(code) else code  # as it would not inside a string
