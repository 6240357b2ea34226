"""Combines one version's code with the other's text, to expose a test that only reads the source."""

from collections.abc import Collection, Iterator

from proofrund.fix.generality.patch import Patch
from proofrund.fix.generality.probes.editing import Edits
from proofrund.fix.generality.scratch_runs import NotTriedError, ScratchRuns
from proofrund.fix.generality.source_file import SourceFile, is_prose
from proofrund.fix.records import Finding
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.syntax import PYTHON, walk


def readings_of_text(patch: Patch, runs: ScratchRuns, old: Node, new: Node) -> Iterator[Finding]:
    files = [file for file in patch.files if file.old and file.new]
    reads = "the test reads the source's text and not what it does"
    with_new_text = {
        file.path: _with_comments(file, file.old, file.lines.removed, file.new, file.lines.added)
        for file in files
        if file.lines.added
    }
    if with_new_text and runs.result_with(old, with_new_text).passed:
        bare = {file.path: _without_comments(file) for file in files}
        if all(map(_only_inserts, files)) or not runs.result_with(new, bare).passed:
            yield patch.finding(f"{reads}: it passes on the old code with the new lines put in as comments")
            return
        raise NotTriedError(reads)  # what it looks for is in code that has really changed
    with_old_text = {
        file.path: _with_comments(file, file.new, file.lines.added, file.old, file.lines.removed)
        for file in files
        if file.lines.removed
    }
    if with_old_text and not runs.result_with(new, with_old_text).passed and runs.result_with(new, {}).passed:
        yield patch.finding(f"{reads}: it fails on the new code with the removed lines put back as comments")


def _only_inserts(file: SourceFile) -> bool:
    """True if every word and sign of the old code is still there, in order."""
    old, new = ([text for _, _, text in file.tokens(each) if text] for each in (file.old, file.new))
    remaining = iter(new)
    return all(each in remaining for each in old)


def _without_comments(file: SourceFile) -> bytes:
    edits = Edits(file.new_root, file.new)
    for node in filter(is_prose, walk(file.new_root)):
        edits.replace(node.start_byte, node.end_byte, "" if node.type.endswith("comment") else "''")
    return edits.result()


def _with_comments(
    file: SourceFile, code: bytes, own: Collection[int], other: bytes, others: Collection[int]
) -> bytes:
    """Returns `code`, with the lines that only `other` has put in their places as comments."""
    mark = b"# " if file.language == PYTHON else b"// "
    remaining = list(enumerate(code.split(b"\n"), 1))[::-1]
    lines = []
    for number, line in enumerate(other.split(b"\n"), 1):
        while remaining and remaining[-1][0] in own:
            lines.append(remaining.pop()[1])
        if number in others:
            lines.append(line.removesuffix(line.lstrip()) + mark + line.lstrip())
        elif remaining:
            lines.append(remaining.pop()[1])
    result = b"\n".join([*lines, *(line for _, line in reversed(remaining))])
    return result if file.tokens(result) == file.tokens(code) else code  # as it would not inside a string
