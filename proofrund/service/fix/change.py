"""What differs between two versions of the code, sorted into source and tests."""

from collections.abc import Collection, Iterable
from functools import partial

from proofrund.core.fix.classes import Classifier, only_undoes
from proofrund.core.fix.drivers import drivers
from proofrund.core.fix.index import Fix
from proofrund.core.fix.inline import holds_a_test
from proofrund.core.fix.records import FixOpened
from proofrund.core.grafting import with_files
from proofrund.core.text import storable
from proofrund.core.tree import FOLDER, Leaf, Lookup, Node, differences
from proofrund.system.archive import Archive


class Change:
    def __init__(self, old: Node, new: Node, opened: FixOpened, archive: Archive) -> None:
        self._old, self._new = old, new
        self._before, self._after = Lookup(old), Lookup(new)
        self._opened = opened
        self._archive = archive
        self.source: list[bytes] = []
        self.tests: list[bytes] = []
        classifier = Classifier(opened.project, opened.terms.test_globs, opened.commands)
        for _, path in differences(old, new):
            is_test = classifier.is_test(path, partial(self.versions, path))
            (self.tests if is_test else self.source).append(path)

    def versions(self, path: bytes) -> tuple[bytes, bytes]:
        """Old and new. A file that is not there is empty."""
        return self._read(self._before, path), self._read(self._after, path)

    def old_source_with_new_tests(self) -> Node:
        return with_files(self._old, {path: _file(self._after, path) for path in self.tests})

    def new_source_with_old_tests(self) -> Node:
        return with_files(self._new, {path: _file(self._before, path) for path in self.tests})

    def source_holding_tests(self, targets: Collection[str], ran: Collection[str]) -> list[bytes]:
        read = partial(self._read, self._before)
        scripts = {path for command in self._opened.commands for path in drivers(command, read)}
        return [
            path
            for path in self.source
            if path in scripts or holds_a_test(path, *self.versions(path), targets, ran)
        ]

    def only_undoes_edits(self) -> bool:
        if not self._opened.committed:
            return False
        committed = Lookup(self._archive.tree(self._opened.committed))
        return only_undoes((self._read(committed, path), *self.versions(path)) for path in self.source)

    def _read(self, tree: Lookup, path: bytes) -> bytes:
        leaf = _file(tree, path)
        return self._archive.read(path, leaf) if leaf else b""


def without_leftovers(now: Node, fix: Fix, archive: Archive) -> Node:
    """The code to judge: what the fix's own commands wrote is put back as it was in the unfixed code."""
    if not (leftovers := fix.leftovers):
        return now
    unfixed = Lookup(archive.tree(fix.opened.unfixed))
    return with_files(now, {path: _file(unfixed, path) for path in leftovers})


def names(paths: Iterable[bytes]) -> tuple[str, ...]:
    return tuple(map(storable, paths))


def _file(tree: Lookup, path: bytes) -> Leaf | None:
    leaf = tree.leaf(path)
    return leaf if leaf and leaf[:1] != FOLDER else None
