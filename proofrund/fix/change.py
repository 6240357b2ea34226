"""Sorts the differences between two versions of the code into source and tests."""

from collections.abc import Collection, Iterable
from functools import partial

from proofrund.fix.comparison import results
from proofrund.fix.index import Fix
from proofrund.fix.inline_tests import with_tests_of
from proofrund.fix.records import FixOpened, FixRun
from proofrund.fix.roles import UNOBSERVED, Observations, Role, Roles
from proofrund.fix.tests_in_source import holds_a_test, rewrites_a_test
from proofrund.kernel.fingerprint.tree import FOLDER, Leaf, Lookup, Node, differences
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.sources.test_files import Classifier, only_undoes
from proofrund.kernel.sources.uses import emptied
from proofrund.kernel.text import storable


class Change:
    """The files that differ between two trees. It can combine one tree's source with the other's tests."""

    def __init__(
        self,
        old: Node,
        new: Node,
        opened: FixOpened,
        archive: Archive,
        observed: Observations = UNOBSERVED,
    ) -> None:
        self._old, self._new = old, new
        self._before, self._after = Lookup(old), Lookup(new)
        self._opened = opened
        self._archive = archive
        self.source: list[bytes] = []
        self.tests: list[bytes] = []
        self.helpers: list[bytes] = []
        """The files in `tests` that count as tests only because of how they are used."""
        self.inline: list[bytes] = []
        """Source files whose inline tests changed. They are also in `source` if anything else changed."""
        classifier = Classifier(opened.project, opened.terms.test_globs, opened.commands, opened.nested)
        self.roles = Roles(observed, classifier, self.versions, old)
        for kind, path in differences(old, new):
            if classifier.is_test(path, partial(self.versions, path)):
                self.tests.append(path)
            elif self.roles.of(path) is Role.TEST:
                self.tests.append(path)
                self.helpers.append(path)
            elif kind == "changed" and (frozen := self._with_old_tests(path)) != self.versions(path)[1]:
                self.inline.append(path)
                if _non_blank_lines(frozen) != _non_blank_lines(self.versions(path)[0]):
                    self.source.append(path)
            else:
                self.source.append(path)

    @property
    def all_tests(self) -> list[bytes]:
        return sorted(self.tests + self.inline)

    def versions(self, path: bytes) -> tuple[bytes, bytes]:
        """Returns a file's old and new bytes. A missing file is empty."""
        old, is_same = self._read(self._before, path), self._before.leaf(path) == self._after.leaf(path)
        return old, old if is_same else self._read(self._after, path)

    def old_source_with_new_tests(self, inline: Iterable[bytes] = ()) -> Node:
        """Returns the old tree with the new test files, and the new inline tests of the files in `inline`.

        Other inline tests stay as they were, because one that needs the fix would break the build.
        """
        merged = {path: self._archived(path, with_tests_of(path, *self.versions(path))) for path in inline}
        return with_files(self._old, {path: _file(self._after, path) for path in self.tests} | merged)

    def new_source_with_old_tests(self) -> Node:
        merged = {path: self._archived(path, self._with_old_tests(path)) for path in self.inline}
        return with_files(self._new, {path: _file(self._before, path) for path in self.tests} | merged)

    def new_without(self, paths: Iterable[bytes]) -> Node:
        """Returns the new tree with these files as they were."""
        return with_files(self._new, {path: _file(self._before, path) for path in paths})

    def new_with_emptied(self, path: bytes) -> Node:
        """Returns the new tree with a script that does nothing at `path`."""
        return with_files(self._new, {path: self._archived(path, emptied(self.versions(path)[1]))})

    def holding(self, paths: Iterable[bytes], baseline: FixRun) -> list[bytes]:
        """Returns those of `paths` that hold a test which failed in `baseline`."""
        failed, doctests = results(baseline).failed, baseline.failed_doctests
        return [
            path for path in paths if holds_a_test(path, b"\n".join(self.versions(path)), failed, doctests)
        ]

    def source_holding_tests(self, baseline: FixRun, ran: Collection[str]) -> list[bytes]:
        """Returns changed source files that hold a repro test or an unfreezable test."""
        return [
            path
            for path in self.source
            if self.holding([path], baseline)
            or rewrites_a_test(path, self.versions(path)[0], self._with_old_tests(path), ran)
        ]

    def with_only_frozen_rust_tests(self, baseline: FixRun, ran: Collection[str]) -> list[bytes]:
        """Returns the changed Rust files whose tests can all be frozen, and whose doctests did not fail."""
        doctests = [test for test in results(baseline).failed if " - " in test]
        return [
            path
            for path in self.source
            if path.endswith(b".rs")
            and not holds_a_test(path, b"", doctests)
            and not rewrites_a_test(path, self.versions(path)[0], self._with_old_tests(path), ran)
        ]

    def only_undoes_edits(self) -> bool:
        """True if the source change only takes back edits that were never committed."""
        if not self._opened.committed:
            return False
        committed = Lookup(self._archive.tree(self._opened.committed))
        return only_undoes((self._read(committed, path), *self.versions(path)) for path in self.source)

    def _with_old_tests(self, path: bytes) -> bytes:
        old, new = self.versions(path)
        return with_tests_of(path, new, old)

    def _archived(self, path: bytes, data: bytes) -> Leaf | None:
        """Archives `data` and returns its leaf, with the file kind that `path` has in the new tree."""
        leaf = _file(self._after, path)
        return leaf and self._archive.add(data, leaf[:1])

    def _read(self, tree: Lookup, path: bytes) -> bytes:
        leaf = _file(tree, path)
        return self._archive.read(path, leaf) if leaf else b""


def without_leftovers(now: Node, fix: Fix, archive: Archive) -> Node:
    """Returns `now`, with the files that the fix's commands wrote restored to their unfixed state."""
    if not (leftovers := fix.leftovers):
        return now
    unfixed = Lookup(archive.tree(fix.opened.unfixed))
    return with_files(now, {path: _file(unfixed, path) for path in leftovers})


def names(paths: Iterable[bytes]) -> tuple[str, ...]:
    return tuple(map(storable, paths))


def _file(tree: Lookup, path: bytes) -> Leaf | None:
    leaf = tree.leaf(path)
    return leaf if leaf and leaf[:1] != FOLDER else None


def _non_blank_lines(text: bytes) -> list[bytes]:
    return [line for line in text.splitlines() if line.strip()]
