"""Tells whether a changed file outside the test layouts is test or product, from who used it in the runs.

The baseline's runs decide, so that a change cannot turn a test's file into product by using it too. The runs
of the fixed code count only for a file that the baseline never reached. `role_experiments` takes up the files
that stay in doubt.
"""

import posixpath
import sys
from collections.abc import Callable, Collection, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import filterfalse, islice
from typing import TYPE_CHECKING, NamedTuple

from proofrund.fix.inline_tests import is_test_module
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.sources.file_kinds import (
    COMPILED,
    DECLARATIVE,
    INTERPRETED,
    MANIFEST,
    MODULE,
    SHELL,
    is_code,
    stem_of,
)
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.sources.uses import How, Use
from proofrund.kernel.text import storable

if TYPE_CHECKING:
    from proofrund.fix.module_syntax import Module

_OLD, _NEW = 0, 1
_AS_MAIN = (How.SCRIPT, How.PROGRAM)
_RUNNING = (How.LOADED, How.STARTED, *_AS_MAIN)
_FACADES = (b"__init__", b"index")


class Role(Enum):
    TEST = auto()
    PRODUCT = auto()
    UNCLEAR = auto()
    SCRIPT = auto()
    """It is run by something other than a test. It is product only if a command checks what it does."""
    UNSEEN_MODULE = auto()
    """No hook saw it load. It may have been bundled, or run as a script where no hook reaches."""


class Observations(NamedTuple):
    """The uses in each command's runs."""

    baseline: Sequence[Collection[Use]] = ()
    fixed: Sequence[Collection[Use]] = ()


UNOBSERVED = Observations()


class _Runs:
    """The runs on one version of the code."""

    def __init__(self, runs: Sequence[Collection[Use]]) -> None:
        self._runs = runs
        self.uses: dict[bytes, list[Use]] = {}
        for use in (use for run in runs for use in run):
            self.uses.setdefault(use.path.encode(), []).append(use)
        code = (path for path in self.uses if MODULE.search(path) and not self.is_only_read(path))
        self.modules = {path for path in code if not self.is_script(path)}
        self.is_product: dict[bytes, bool] = {}

    def is_script(self, path: bytes) -> bool:
        """True if it ran as a main file, and neither a test nor other code of the project used it."""
        uses = self.uses.get(path, ())
        return any(use.how in _AS_MAIN for use in uses) and not any(
            use.how is How.STARTED or (use.how is How.LOADED and use.by) for use in uses
        )

    def is_only_read(self, path: bytes) -> bool:
        """True if nothing was seen to load or start the file."""
        return all(use.how in (How.OPENED, How.HANDED) for use in self.uses.get(path, ()))

    def ran_other_code(self, path: bytes, hows: Collection[How] = _RUNNING) -> bool:
        """True if every run that used the file also ran something else that may be what is tested."""
        name = storable(path)
        return all(
            any(use.path != name and use.how in hows for use in run)
            for run in self._runs
            if any(use.path == name for use in run)
        )


class Roles:
    def __init__(
        self,
        observed: Observations,
        classifier: Classifier,
        versions: Callable[[bytes], tuple[bytes, bytes]],
        old: Node,
    ) -> None:
        self._baseline, self._fixed = _Runs(observed.baseline), _Runs(observed.fixed)
        self._classifier, self._versions = classifier, versions
        self._old, self._before = old, Lookup(old)
        self._is_hooked = bool(self._baseline.uses or self._fixed.uses)
        self._known: dict[bytes, Role] = {}

    def of(self, path: bytes) -> Role:
        if path not in self._known:
            self._known[path] = self._role(path)
        return self._known[path]

    def _role(self, path: bytes) -> Role:
        if self._classifier.is_declared_source(path):
            return Role.PRODUCT
        if MANIFEST.search(path):
            return Role.UNCLEAR if b"/" in path and self._is_text_to_tests(path) else Role.PRODUCT
        version = _NEW if self._is_new(path) else _OLD
        text = self._versions(path)[version]
        if path.endswith(b".rs") and is_test_module(path, lambda parent: self._versions(parent)[version]):
            return Role.TEST
        if (is_code(path) and self._is_text_to_tests(path)) or self._dropped_the_code_it_ran(path):
            return Role.UNCLEAR
        if COMPILED.search(path):
            return Role.UNCLEAR if path.endswith(b".go") and b'"testing"\n' in text else Role.PRODUCT
        if version == _NEW and path.endswith(b".py") and _top_module(path) in sys.stdlib_module_names:
            return Role.TEST  # it would shadow a standard module that the tests rely on
        runs = self._baseline if path in self._baseline.uses and version == _OLD else self._fixed
        if runs.is_script(path):
            return self._role_of_script(path, runs)
        if MODULE.search(path):
            return self._role_of_module(path, runs)
        if SHELL.search(path) or INTERPRETED.search(path) or text.startswith(b"#!"):
            if any(use.how in (How.STARTED, How.LOADED) for use in runs.uses.get(path, ())):
                return Role.PRODUCT
            if INTERPRETED.search(path):
                return Role.UNSEEN_MODULE
            # If other code of the project may have run, this script may be what checks it.
            return Role.UNCLEAR if self._is_hooked or self._has_compiled_code else Role.SCRIPT
        return self._role_of_data(path, runs)

    def _is_text_to_tests(self, path: bytes) -> bool:
        """True for an old file that tests only read, as they would a generator's expected output."""
        uses = self._baseline.uses.get(path) or self._fixed.uses.get(path)
        if not uses or self._is_new(path):
            return False
        return all(use.how is How.OPENED and self._classifier.is_in_layouts(use.by.encode()) for use in uses)

    def _dropped_the_code_it_ran(self, path: bytes) -> bool:
        """True for a script that ran with the project's modules at baseline, and now runs without any."""
        is_run = any(use.how in (How.STARTED, *_AS_MAIN) for use in self._baseline.uses.get(path, ()))
        before, now = (runs.ran_other_code(path, [How.LOADED]) for runs in (self._baseline, self._fixed))
        return is_run and before and not now

    def _role_of_script(self, path: bytes, runs: _Runs) -> Role:
        hows = {use.how for use in runs.uses[path]}
        if How.PROGRAM in hows:  # it is given input, as a product is
            return Role.PRODUCT if How.CRASHED in hows else Role.SCRIPT
        return Role.UNCLEAR if runs.ran_other_code(path) else Role.SCRIPT

    def _role_of_module(self, path: bytes, runs: _Runs) -> Role:
        if runs.is_only_read(path):
            return Role.UNSEEN_MODULE
        kept = None if self._is_new(path) else self._parsed(path, _NEW)
        if not self._may_judge(path, runs, kept):
            return Role.PRODUCT
        return Role.TEST if self._is_new(path) else Role.UNCLEAR

    def _may_judge(self, path: bytes, runs: _Runs, kept: "Module | None" = None) -> bool:
        """True if a module may hold the tests' expected values or assertions.

        It is not enough that only tests import it, since that is also true of a library's top module. It must
        also compute nothing, or have a function that only asserts and that is not the same in `kept`.
        """
        if any(use.how is How.STARTED for use in runs.uses[path]) or not runs.ran_other_code(path):
            return False
        module = self._parsed(path, _NEW if self._is_new(path) else _OLD)
        is_facade = posixpath.splitext(posixpath.basename(path))[0] in _FACADES
        # A product's validators raise too, but they seldom stand apart from the rest of it.
        by_raising = not module.imports_any(runs.modules - {path})
        asserts = module.checks() - (kept.checks() if kept else set())
        is_facade = is_facade or (not by_raising and not module.has_functions)
        if not asserts and (is_facade or not module.computes_nothing(by_raising)):
            return False
        return not self._is_imported_by_product(path, runs)

    def _is_product_code(self, path: bytes, runs: _Runs) -> bool:
        if path in runs.modules and path not in runs.is_product:
            runs.is_product[path] = True  # ends the recursion when modules import each other
            if not self._classifier.is_declared_source(path):
                runs.is_product[path] = not self._may_judge(path, runs)
        return runs.is_product.get(path, False)

    def _role_of_data(self, path: bytes, runs: _Runs) -> Role:
        uses = runs.uses.get(path, ())
        by_tests = [use for use in uses if use.by and self._classifier.is_in_layouts(use.by.encode())]
        by_product = any(
            use.how is not How.STARTED and self._is_product_code(use.by.encode(), runs) for use in uses
        )
        if by_product or (path.endswith(b".json") and self._is_imported_by_product(path, runs)):
            # The change itself may have made the product use a file of the tests.
            is_shared_since = by_tests and runs is self._fixed and not self._is_new(path)
            return Role.UNCLEAR if is_shared_since else Role.PRODUCT
        if any(use.how is How.OPENED for use in by_tests) and runs.ran_other_code(path):
            return Role.TEST
        if self._is_new(path) and (by_tests or any(use.how is How.HANDED for use in uses)):
            return Role.TEST  # the input of a new test
        return Role.PRODUCT if not by_tests and self._is_plainly_source(path) else Role.UNCLEAR

    def _is_plainly_source(self, path: bytes) -> bool:
        """True if a file that no hook accounts for is source by kind or place, or is all there is to test."""
        is_seen = path in self._baseline.uses or path in self._fixed.uses
        if DECLARATIVE.search(path) and (is_seen or not self._is_hooked):
            return True
        if b"src" in path.split(b"/") and not self._is_hooked:
            # Beside a script, it may as well be that script's expected output.
            beside = self._before.folder(posixpath.dirname(path)).files()
            return self._has_compiled_code or not any(map(is_code, beside))
        files = (each for each, _ in self._old.walk() if not each.startswith(b"."))
        return list(islice(filterfalse(self._classifier.is_in_layouts, files), 2)) == [path]

    def _is_imported_by_product(self, path: bytes, runs: _Runs) -> bool:
        """A hook sees only a module's first importer, so the others are looked for in the code that ran."""
        others = runs.modules - {path}
        first = others & {use.by.encode() for use in runs.uses.get(path, ())}
        if any(self._is_product_code(importer, runs) for importer in first):
            return True
        version = _NEW if self._is_new(path) else _OLD
        return any(
            stem_of(path) in self._versions(other)[version]
            and self._parsed(other, version).imports_any([path])
            and self._is_product_code(other, runs)
            for other in others
        )

    @cached_property
    def _has_compiled_code(self) -> bool:
        return any(COMPILED.search(each) for each, _ in self._old.walk())

    def _is_new(self, path: bytes) -> bool:
        return not self._before.leaf(path)

    def _parsed(self, path: bytes, version: int) -> "Module":
        from proofrund.fix.module_syntax import Module

        return Module(path, self._versions(path)[version])


def _top_module(path: bytes) -> str:
    return path.removesuffix(b".py").removesuffix(b"/__init__").decode(errors="replace")
