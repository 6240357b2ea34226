"""Makes mutants of the source lines that differ between two versions of the code."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby, zip_longest
from operator import attrgetter
from typing import TypeVar

from proofrund.canary.attempts import Attempt
from proofrund.canary.mutant_runner import file_in
from proofrund.canary.mutation.changed_lines import changed_lines
from proofrund.canary.mutation.languages import language_of
from proofrund.canary.mutation.mutants import Mutant, Source
from proofrund.kernel.fingerprint.tree import Node, differences
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.worktree import Project

Item = TypeVar("Item")
Lines = Mapping[bytes, set[int]]


def changed_source(project: Project, old: Node, new: Node, test_globs: Sequence[str] = ()) -> Lines:
    """Returns the changed lines of each source file.

    Tests are left out, because breaking those would fail any check.
    """
    before, after = partial(file_in, project, old), partial(file_in, project, new)
    classifier = Classifier(project.name, test_globs)
    versions = {
        path: (before(path), after(path))
        for kind, path in differences(old, new)
        if kind != "removed" and language_of(path)
    }
    tests = {path for path in versions if classifier.is_test(path, partial(versions.__getitem__, path))}
    return changed_lines({path: texts for path, texts in versions.items() if path not in tests})


def attempts(project: Project, tree: Node, lines: Lines) -> list[Attempt]:
    """Returns the mutants of `lines` as attempts, ordered so that a short budget covers the most code.

    Files take turns, and every line gets one attempt before any line gets a second.
    """
    by_file = [_by_line(path, file_in(project, tree, path), lines[path]) for path in sorted(lines)]
    return _interleaved(_interleaved(by_file))


def _by_line(path: bytes, text: bytes, lines: set[int]) -> list[list[Attempt]]:
    language = language_of(path)
    assert language
    source = Source(text, language)

    def attempt(mutant: Mutant) -> Attempt:
        content = partial(source.mutated, mutant)
        return Attempt(
            path, mutant.line, mutant.kind, source.describe(mutant), content, no_op_edit=source.no_op_edit
        )

    return [list(map(attempt, mutants)) for _, mutants in groupby(source.mutants(lines), attrgetter("line"))]


def _interleaved(groups: Iterable[Sequence[Item]]) -> list[Item]:
    return [item for turn in zip_longest(*groups) for item in turn if item is not None]
