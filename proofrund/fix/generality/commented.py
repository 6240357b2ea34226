"""Combines one version's code with the other's text, to expose a test that only reads the source."""

from collections.abc import Collection, Iterator

from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.scratch_runs import ScratchRuns
from proofrund.fix.generality.source_file import SourceFile
from proofrund.fix.records import Finding
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.syntax import PYTHON


def readings_of_text(patch: Patch, runs: ScratchRuns, old: Node, new: Node) -> Iterator[Finding]:
    files = [file for file in patch.files if file.old and file.new]
    reads = "the test reads the source's text and not what it does"
    with_new_text = {
        file.path: _with_comments(file, file.old, file.lines.removed, file.new, file.lines.added)
        for file in files
        if file.lines.added
    }
    if with_new_text and runs.result_with(old, with_new_text).passed:
        yield patch.finding(f"{reads}: it passes on the old code with the new lines put in as comments")
        return
    with_old_text = {
        file.path: _with_comments(file, file.new, file.lines.added, file.old, file.lines.removed)
        for file in files
        if file.lines.removed
    }
    if with_old_text and not runs.result_with(new, with_old_text).passed and runs.result_with(new, {}).passed:
        yield patch.finding(f"{reads}: it fails on the new code with the removed lines put back as comments")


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
