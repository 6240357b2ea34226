"""Groups the log's fix entries by fix."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from proofrund.browser.frozen import digest_in
from proofrund.fix.records import (
    REPRO,
    FixChecked,
    FixClosed,
    FixEntry,
    FixOpened,
    FixRun,
    FixStep,
    ReproFound,
    Stage,
)
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.format import Retained

EXPORTABLE_FIXES = 20


class Fix:
    """The records of one fix."""

    def __init__(self, opened: FixOpened, failed_before: dict[str, FixRun]) -> None:
        self.opened = opened
        self.runs: list[FixRun] = []
        self.checks: list[FixChecked] = []
        self.steps: list[FixStep] = []
        self.is_closed = False
        self.failed_before = failed_before
        """Runs of earlier fixes in which the same repro failed on supposedly fixed code, by tree."""
        self.outdated: Mapping[str, str] = {}
        """What has changed in the context of each `fix check`, by attempt. Only `under` sets it."""

    def copy(self) -> "Fix":
        other = Fix(self.opened, self.failed_before)
        other.runs, other.checks, other.steps = list(self.runs), list(self.checks), list(self.steps)
        other.outdated = self.outdated
        return other

    def add_progress(self, entry: FixStep | ReproFound) -> None:
        opened = self.opened
        if isinstance(entry, FixStep):
            self.steps.append(entry)
        elif 0 <= entry.suite < len(opened.commands):
            commands = (opened.commands[entry.suite], *opened.commands[REPRO + 1 :])
            needs = opened.needs | {REPRO: opened.needs.get(entry.suite, ())}
            self.opened = replace(opened, commands=commands, needs=needs)

    def under(self, outdated: Mapping[str, str]) -> "Fix":
        """Returns the fix as it stands where the contexts of these attempts no longer hold."""
        other = self.copy()
        other.outdated = outdated
        return other

    @property
    def leftovers(self) -> set[bytes]:
        """The files that the fix's commands wrote in the worktree."""
        return {path.encode() for run in self.runs for path in run.left_behind}

    def runs_of(self, attempt: str, stage: Stage, command: int | None = None) -> list[FixRun]:
        return [
            r for r in self.runs if (r.attempt, r.stage) == (attempt, stage) and command in (None, r.command)
        ]

    def run_of(self, attempt: str, stage: Stage, command: int) -> FixRun | None:
        return next(iter(self.runs_of(attempt, stage, command)), None)

    @property
    def patch_check(self) -> FixChecked | None:
        """The latest `fix check` of a supervised repair's patch, even if other code was checked since."""
        return self._latest_of(self.steps[-1].patched) if self.steps else None

    def check_of(self, tree: str) -> FixChecked | None:
        """Returns the latest `fix check` of `tree`, or else of the agent's patch, or else of any code."""
        return self._latest_of(tree) or self.patch_check or next(reversed(self.checks), None)

    def _latest_of(self, tree: str | None) -> FixChecked | None:
        checks = [check for check in reversed(self.checks) if check.fingerprint.tree == tree]
        return min(checks, key=lambda check: check.attempt in self.outdated, default=None)


def counts_as_failure(run: FixRun) -> bool:
    """True if the run really failed on the fixed code, so that a later pass on that code means flakiness.

    A broken set-up does not count, since it may have been repaired.
    """
    return run.stage is Stage.FIXED and not (run.passed or run.obstacle or run.disturbed or run.ran_no_test)


class Fixes:
    """An index of the fixes in a log.

    Runs name every test and are large, so only each project's latest fix is held whole, unless `keep_all`.
    """

    def __init__(self, keep_all: bool = False) -> None:
        self.by_id: dict[str, Fix] = {}
        self.replaced: dict[str, tuple[FixOpened, list[FixChecked]]] = {}
        self._keep_all = keep_all
        self._entries: list[FixEntry] = []
        self._latest: dict[str, Fix] = {}
        self._failures: defaultdict[tuple[object, ...], dict[str, FixRun]] = defaultdict(dict)

    def open_in(self, project: str) -> Fix | None:
        fix = self._latest.get(project)
        return None if fix is None or fix.is_closed else fix

    def latest_in(self, project: str) -> Fix | None:
        return self._latest.get(project)

    def entries(self) -> list[FixEntry]:
        return self._entries

    def retain(self, retained: Retained) -> None:
        """Adds the outputs, trees and evidence packages that fixes still need to `retained`.

        All of each project's latest fix is kept, since even a closed one can be exported.
        """
        for fix in self.by_id.values():
            for run in (*fix.runs, *fix.failed_before.values()):
                retained.outputs |= {run.output, *(artifact.digest for artifact in run.artifacts)}
            retained.versions |= {run.tree for run in fix.runs} | _versions_of([fix.opened, *fix.checks])
            retained.outputs.update(filter(None, map(digest_in, fix.opened.commands)))
            retained.evidence_packages.add(fix.opened.fix)
        recent = [entry.fix for entry in self._entries if isinstance(entry, FixOpened)][-EXPORTABLE_FIXES:]
        retained.earlier_versions |= _versions_of(entry for entry in self._entries if entry.fix in recent)

    def add(self, entry: BaseEntry) -> None:
        if isinstance(entry, FixEntry):
            self._entries.append(entry)
            self._index(entry)
        if isinstance(entry, FixOpened):
            self._entries = list(filter(self._still_matters, self._entries))

    def _still_matters(self, entry: FixEntry) -> bool:
        """True if the entry must be kept. A replaced fix needs only its trees and its repro's failures."""
        if entry.fix in self.by_id or isinstance(entry, FixOpened | FixChecked | ReproFound):
            return True
        return isinstance(entry, FixRun) and entry.command == REPRO and counts_as_failure(entry)

    def _index(self, entry: FixEntry) -> None:
        if isinstance(entry, FixOpened):
            if (replaced := self._latest.get(entry.project)) and not self._keep_all:
                del self.by_id[replaced.opened.fix]
                self.replaced[replaced.opened.fix] = replaced.opened, replaced.checks
            fix = Fix(entry, dict(self._failures_of(entry)))
            self._latest[entry.project] = self.by_id[entry.fix] = fix
        elif isinstance(entry, FixChecked) and entry.fix in self.replaced:
            # A repair keeps running after another fix replaces it.
            self.replaced[entry.fix][1].append(entry)
        elif known := self.by_id.get(entry.fix):
            match entry:
                case FixRun():
                    known.runs.append(entry)
                    if entry.command == REPRO and counts_as_failure(entry):
                        self._failures_of(known.opened)[entry.tree] = entry
                case FixChecked():
                    known.checks.append(entry)
                case FixStep():
                    known.add_progress(entry)
                case ReproFound():
                    known.add_progress(entry)
                    known.failed_before = dict(self._failures_of(known.opened))
                case FixClosed():
                    known.is_closed = True

    def _failures_of(self, opened: FixOpened) -> dict[str, FixRun]:
        repro = opened.commands[REPRO]
        return self._failures[repro.argv, repro.folder, digest_in(repro)]


def _versions_of(entries: Iterable[FixEntry]) -> set[str]:
    """Returns the trees that a fix's diffs are made from."""
    versions: set[str] = set()
    for entry in entries:
        if isinstance(entry, FixOpened):
            versions.update(filter(None, (entry.unfixed, entry.committed)))
        elif isinstance(entry, FixChecked):
            versions.add(entry.fingerprint.tree)
    return versions
