"""Runs the gate's checks that are not PASS yet, and decides whether the gate passes."""

import os
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from proofrund.checks import present_images
from proofrund.checks.batches import Batch
from proofrund.checks.nesting import Snapshots, folders_below, label, with_nested
from proofrund.checks.overview import Overview, explain, overview_of
from proofrund.checks.run_text import project_heading, unmet_need
from proofrund.checks.status import Cause, Status
from proofrund.gate import demands, messages, views
from proofrund.gate.demands import Demand
from proofrund.gate.proofs import FindSignedRun, SignedRun
from proofrund.gate.views import GateCheck, GateReport
from proofrund.kernel.config.model import Config
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Snapshot
from proofrund.kernel.host.process import Caller
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project

_PROOF_LOST = "it was proved elsewhere, but that no longer holds after the checks that ran here"


def enforce(
    project: Project,
    job: messages.Gate,
    caller: Caller,
    progress: Progress,
    find_signed: FindSignedRun | None,
) -> GateReport:
    if job.json:
        caller = caller._replace(streams=caller.streams._replace(stdout=caller.streams.stderr))
    runner = _DemandRunner(project, job, caller, progress, find_signed)
    tree = runner.overview(project).tree
    projects = with_nested(project, tree)
    search_path = caller.env.get("PATH", os.defpath)
    required, skipped = demands.demands(projects, caller.cwd, job.base, job.verifiers, search_path)
    ignored = set(folders_below(project, tree)) - {each.folder for each in projects}
    skipped |= {f"{storable(folder)}/": "a config above it ignores it" for folder in sorted(ignored)}
    guarded = [demand for demand in required if demand.project.config.guards]
    met: list[Demand] = []
    for demand in (each for each in required if each.project.config.checks):
        if demand.is_earlier_form:
            runner.remember_passes(met)
        met.append(runner.meet(demand))
    results = [check for demand in met for check in runner.results(demand)]
    if guarded:
        from proofrund.gate.guarding import guard_rows  # slow to import

        results += guard_rows(project, guarded, job.base, caller, lambda each: runner.overview(each).tree)
    results += [_text_result(caller.cwd, text, file) for text, file in job.must_contain]
    passes = runner.all_recorded and {check.status for check in results if check.gates} == {Status.PASS}
    uncovered = list(map(storable, demands.uncovered(met, job.base)))
    report = GateReport(Status.PASS if passes else Status.FAIL, results, skipped, uncovered)
    if job.base is not None:
        from proofrund.gate.base_tests import lost_since_base  # slow to import

        overviews = [runner.overview(each) for each in projects]
        report.lost_tests, report.tests_not_compared = lost_since_base(
            overviews, job.base, caller, job.timeout
        )
    return report


class _DemandRunner:
    """Runs the checks that each demand still needs. It takes a new snapshot only after a run."""

    def __init__(
        self,
        top: Project,
        job: messages.Gate,
        caller: Caller,
        progress: Progress,
        find_signed: FindSignedRun | None,
    ) -> None:
        self._find_signed = find_signed
        self._skipped: dict[Project, set[str]] = {}
        self._top, self._job, self._caller, self._progress = top, job, caller, progress
        self._snapshots = Snapshots(self._snapshot)
        self._swept: set[tuple[str, ...]] = set()
        self._blocked: dict[Project, dict[str, str]] = {}
        self._passed: dict[tuple[Project, str], GateCheck] = {}
        self.all_recorded = True

    def overview(self, project: Project) -> Overview:
        return overview_of(project, self._snapshots.of(project))

    def meet(self, demand: Demand) -> Demand:
        """Runs a demand's checks, with any retries. Returns the form of the demand that ran last."""
        if demand.has_no_folder:
            return demand
        present_images.look_up([demand.project], self._caller.env)
        checks = demand.project.config.checks
        # The receipt of an earlier form may come from a run that had other needs, or none.
        always = [name for name, check in checks.items() if check.needs and demand.is_earlier_form]
        signed = self._signed_runs(demand)
        # A need runs here if its dependant does, since a proof brings no built files with it.
        due = set(demand.project.config.with_needs(_unproved(demand.project.config, signed)))
        self._skipped[demand.project] = checks.keys() - due
        always += [name for name, run in signed.items() if not run.receipt.passed]
        names = [name for name in checks if name in due]
        self._run(demand.project, names, not (self._job.fresh or demand.always_run), always)
        for retry in demand.retries():
            stale = self._names_with(demand.project, Status.STALE)
            last_runs = [check.last_run for check in self.overview(demand.project).checks if check.declared]
            if not stale or any(run and not run.passed for run in last_runs):
                break
            again = [*stale, *self._blocked[demand.project]]
            self._run(retry.project, again if retry is demand else list(retry.project.config.checks))
            demand = retry
        return demand

    def remember_passes(self, met: list[Demand]) -> None:
        """Notes what is PASS before an earlier form of a build overwrites the present form's outputs."""
        for demand in met:
            for name, result in zip(demand.project.config.checks, self.results(demand), strict=True):
                if result.status is Status.PASS:
                    self._passed[demand.project, name] = result

    def results(self, demand: Demand) -> Iterator[GateCheck]:
        project = demand.project
        labels = {name: label(self._top, project, name) for name in project.config.checks}
        if demand.has_no_folder:
            for shown_as in labels.values():
                yield GateCheck(shown_as, demand.origin, Status.NOT_RUN, True, views.GONE)
            return
        found, signed = self.overview(project), self._signed_runs(demand)
        for name, shown_as in labels.items():
            check = found.named(name)
            is_skipped = name in self._skipped.get(project, ())
            if is_skipped and (run := signed.get(name)) and run.receipt.passed:
                yield views.proved_check(shown_as, demand.origin, check.gates, run)
                continue
            result = views.gate_check(
                shown_as, demand.origin, explain(project, check, self._caller.env), found, self._caller.cwd
            )
            if need := self._blocked.get(project, {}).get(name):
                status = Status.NOT_RUN if result.status is Status.PASS else result.status
                result = replace(result, status=status, note=unmet_need(need), details=[])
            elif is_skipped and result.status is not Status.FAIL:
                result = replace(result, status=Status.STALE, note=_PROOF_LOST)
            elif check.standing.cause is Cause.CONTEXT_CHANGED:
                result = self._passed.get((project, name), result)
            yield result

    def _signed_runs(self, demand: Demand) -> dict[str, SignedRun]:
        """Returns the runs elsewhere that nothing later here contradicts.

        An earlier form gets none, since a receipt does not show every way in which that form is stricter.
        """
        if not self._find_signed or demand.origin != "config" or demand.is_earlier_form:
            return {}
        found, signed = self.overview(demand.project), {}
        for name in demand.project.config.checks:
            if run := self._find_signed(found, name):
                here, there = found.named(name).standing.current_run, run.receipt
                if not (here and here.passed != there.passed and here.finished_at > there.finished_at):
                    signed[name] = run
        return signed

    def _run(
        self, project: Project, names: list[str], skip_passing: bool = False, always: Collection[str] = ()
    ) -> None:
        job, heading = self._job, project_heading(self._top, project)
        known = self.overview(project) if skip_passing else None
        batch = Batch(
            project, self._caller, self._progress, job.jobs, job.timeout, heading=heading, known=known
        )
        batch.run(names, skip_passing, always)
        self._blocked[project] = batch.blocked
        if batch.ran:
            self._snapshots = Snapshots(self._snapshot)
        # If a failure could not be recorded, an earlier PASS must not let the gate pass.
        if batch.failed:
            self.all_recorded &= batch.failed.isdisjoint(self._names_with(project, Status.PASS))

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


def _unproved(config: Config, signed: Mapping[str, SignedRun]) -> list[str]:
    """A check is proved only together with all that it needs."""
    passed = {name for name, run in signed.items() if run.receipt.passed}
    return [name for name in config.checks if not passed.issuperset(config.with_needs([name]))]


def _text_result(cwd: bytes, text: bytes, file: bytes) -> GateCheck:
    problem = demands.missing_text(cwd, text, file)
    note = f"{storable(file)} must contain {storable(text)!r}" + (f": {problem}" if problem else "")
    return GateCheck("must-contain", "--must-contain", Status.FAIL if problem else Status.PASS, True, note)
