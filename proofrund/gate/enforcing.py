"""Runs the gate's checks that are not PASS yet, and decides whether the gate passes."""

import os
from collections.abc import Iterator

from proofrund.checks import batches
from proofrund.checks.nesting import Snapshots, folders_below, label, with_nested
from proofrund.checks.overview import Overview, explain, overview_of
from proofrund.checks.run_text import project_heading
from proofrund.checks.status import Status
from proofrund.gate import demands, messages, views
from proofrund.gate.demands import Demand
from proofrund.gate.views import GateCheck, GateReport
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Snapshot
from proofrund.kernel.host.process import Caller
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project

_GONE = "its folder is gone; to remove a project, remove its config in an earlier change"


def enforce(project: Project, job: messages.Gate, caller: Caller, progress: Progress) -> GateReport:
    if job.json:
        caller = caller._replace(streams=caller.streams._replace(stdout=caller.streams.stderr))
    runner = _DemandRunner(project, job, caller, progress)
    tree = runner.overview(project).tree
    projects = with_nested(project, tree)
    search_path = caller.env.get("PATH", os.defpath)
    required, skipped = demands.demands(projects, caller.cwd, job.base, job.verifiers, search_path)
    ignored = set(folders_below(project, tree)) - {each.folder for each in projects}
    skipped |= {f"{storable(folder)}/": "a config above it ignores it" for folder in sorted(ignored)}
    met = [runner.meet(demand) for demand in required]
    results = [check for demand in met for check in runner.results(demand)]
    results += [_text_result(caller.cwd, text, file) for text, file in job.must_contain]
    passes = runner.all_recorded and {check.status for check in results if check.gates} == {Status.PASS}
    uncovered = list(map(storable, demands.uncovered(met, job.base)))
    return GateReport(Status.PASS if passes else Status.FAIL, results, skipped, uncovered)


class _DemandRunner:
    """Runs the checks that each demand still needs. It takes a new snapshot only after a run."""

    def __init__(self, top: Project, job: messages.Gate, caller: Caller, progress: Progress) -> None:
        self._top, self._job, self._caller, self._progress = top, job, caller, progress
        self._snapshots = Snapshots(self._snapshot)
        self._swept: set[tuple[str, ...]] = set()
        self.all_recorded = True

    def overview(self, project: Project) -> Overview:
        return overview_of(project, self._snapshots.of(project))

    def meet(self, demand: Demand) -> Demand:
        """Runs a demand's checks, with any retries. Returns the form of the demand that ran last."""
        if demand.has_no_folder:
            return demand
        passing = (
            [] if self._job.fresh or demand.always_run else self._names_with(demand.project, Status.PASS)
        )
        self._run(demand.project, [name for name in demand.project.config.checks if name not in passing])
        for retry in demand.retries():
            stale = self._names_with(demand.project, Status.STALE)
            last_runs = [check.last_run for check in self.overview(demand.project).checks if check.declared]
            if not stale or any(run and not run.passed for run in last_runs):
                break
            self._run(retry.project, stale if retry is demand else list(retry.project.config.checks))
            demand = retry
        return demand

    def results(self, demand: Demand) -> Iterator[GateCheck]:
        project = demand.project
        labels = {name: label(self._top, project, name) for name in project.config.checks}
        if demand.has_no_folder:
            for shown_as in labels.values():
                yield GateCheck(shown_as, demand.origin, Status.NOT_RUN, True, _GONE)
            return
        found = self.overview(project)
        for name, shown_as in labels.items():
            explained = explain(project, found.named(name), self._caller.env)
            yield views.gate_check(shown_as, demand.origin, explained, found)

    def _run(self, project: Project, names: list[str]) -> None:
        if not names:
            return
        job = self._job
        self._caller.streams.say(project_heading(self._top, project))
        went_well = batches.run_named(project, names, self._caller, self._progress, job.jobs, job.timeout)
        self._snapshots = Snapshots(self._snapshot)
        # If a failure could not be recorded, an earlier PASS must not let the gate pass.
        self.all_recorded &= went_well or not set(names) <= set(self._names_with(project, Status.PASS))

    def _snapshot(self, project: Project) -> Snapshot:
        """Takes a snapshot. It sweeps only the first time, since each run makes its own sweep."""
        if project.ignore in self._swept:
            return project.tracker.snapshot()
        self._swept.add(project.ignore)
        return project.full_snapshot(self._progress)

    def _names_with(self, project: Project, status: Status) -> list[str]:
        """Returns the names of the checks that have this status, in the config's order."""
        found = self.overview(project)
        return [name for name in project.config.checks if found.named(name).standing.status is status]


def _text_result(cwd: bytes, text: bytes, file: bytes) -> GateCheck:
    problem = demands.missing_text(cwd, text, file)
    note = f"{storable(file)} must contain {storable(text)!r}" + (f": {problem}" if problem else "")
    return GateCheck("must-contain", "--must-contain", Status.FAIL if problem else Status.PASS, True, note)
