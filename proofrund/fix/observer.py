"""Collects what the runs of a fix show about the use of the project's files."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from proofrund.fix.index import Fix
from proofrund.fix.records import REPRO, Stage
from proofrund.fix.roles import Observations
from proofrund.fix.verdict import baseline_attempt
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.runner.run import ObservedRun
from proofrund.kernel.runner.site import Site
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.sources.uses import How, Use


class Observer:
    def __init__(self, fix: Fix) -> None:
        self.watched: Sequence[bytes] = ()
        """The files to watch while a suite runs on the fixed code."""
        self._fix = fix
        self._after: dict[int, set[Use]] = {}
        self._unopened: dict[int, set[bytes]] = {}

    def observations(self) -> Observations:
        baseline = self._fix.runs_of(baseline_attempt(self._fix), Stage.BASELINE)
        return Observations([run.uses for run in baseline], list(self._after.values()))

    def note(self, stage: Stage, command: int, seen: ObservedRun, tree: Node) -> tuple[Use, ...]:
        """Returns the run's uses of the tree's files, less the tests' own uses of test files."""
        opened, code = self._fix.opened, Lookup(tree)
        is_test = Classifier(opened.project, opened.terms.test_globs, nested=opened.nested).is_in_layouts

        def is_read_by_product(use: Use) -> bool:
            return use.how is How.OPENED and bool(use.by) and not is_test(use.by.encode())

        uses = tuple(
            use
            for use in seen.uses
            if not (path := use.path.encode())
            or (code.leaf(path) and (not is_test(path) or is_read_by_product(use)))
        )
        if stage is Stage.FIXED:
            self._after.setdefault(command, set()).update(uses)
        return uses

    def used_by(self, command: int) -> set[bytes]:
        """Returns the files that a command was seen to use, before or after the fix."""
        baseline = self._fix.run_of(baseline_attempt(self._fix), Stage.BASELINE, command)
        uses = (*(baseline.uses if baseline else ()), *self._after.get(command, ()))
        return {use.path.encode() for use in uses}

    def never_opened(self, command: int) -> set[bytes]:
        """Returns the watched files that a suite is known not to have opened.

        Only a run of Python or Node code counts, since a build tool's cache can stand in for a file.
        """
        is_hooked = any(use.how is How.LOADED for use in self._after.get(command, ()))
        return self._unopened.get(command, set()) if is_hooked else set()

    @contextmanager
    def watching(self, site: Site, stage: Stage, command: int) -> Iterator[None]:
        """Has the kernel tell which watched files a suite opens. That only spares an experiment."""
        watch = None
        if sys.platform == "linux" and stage is Stage.FIXED and command != REPRO:
            from proofrund.kernel.host.path_watches import OpenWatch

            with suppress(OSError):  # no inotify instance is left
                watch = OpenWatch()
        if not watch:
            yield
            return
        places = {}
        for path in self.watched:
            with suppress(OSError):  # it was deleted
                watch.watch(place := os.path.join(site.path, path))
                places[path] = place
        watch.start()
        try:
            yield
        finally:
            watch.stop()
        if not watch.lost_events:
            self._unopened[command] = {path for path, place in places.items() if place not in watch.opened}
