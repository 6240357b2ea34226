"""`gate`, and the way in for the other jobs that a git hook may ask for."""

import os
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.status import Status
from proofrund.core.text import storable
from proofrund.core.tree import Snapshot
from proofrund.engine import checks
from proofrund.engine.requests import wants_colour
from proofrund.service import gate
from proofrund.service.gate import Demand
from proofrund.service.nesting import Snapshots, folders_below, label, with_nested
from proofrund.service.overview import Overview, explain, overview_of, swept
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import gate as views
from proofrund.views.gate import GateCheck, GateReport
from proofrund.views.report import as_json

_GONE = "its folder is gone; to remove a project, remove its config in an earlier change"


def perform(project: Project, request: protocol.Request, caller: Caller, progress: Progress) -> int:
    if (env := _outside_pre_commit(caller.env)) is not caller.env:
        caller = caller._replace(env=env)
        request = replace(request, env={os.fsencode(name): os.fsencode(value) for name, value in env.items()})
    if isinstance(job := request.command, protocol.Gate):
        return _gate(project, request, job, caller, progress)
    from proofrund.engine import commits  # slow to import

    return commits.perform(project, request, caller, progress)


def _outside_pre_commit(env: Mapping[str, str]) -> Mapping[str, str]:
    """pre-commit activates the environment that it made for us, whose `python` lacks what checks need."""
    ours = env.get("VIRTUAL_ENV", "")
    if "PRE_COMMIT" not in env or not os.path.basename(ours).startswith("py_env-"):
        return env
    path = [folder for folder in env.get("PATH", "").split(os.pathsep) if folder != ours + "/bin"]
    return {name: env[name] for name in env if name != "VIRTUAL_ENV"} | {"PATH": os.pathsep.join(path)}


def _gate(
    project: Project, request: protocol.Request, job: protocol.Gate, caller: Caller, progress: Progress
) -> int:
    try:
        report = _enforce(project, job, caller, progress)
    except (ProofRunError, OSError) as error:
        if job.json:
            caller.streams.say(as_json(GateReport.of_error(error)))
        raise
    caller.streams.say(as_json(report) if job.json else views.gate_text(report, wants_colour(request)))
    return 0 if report.verdict is Status.PASS else 1


def _enforce(project: Project, job: protocol.Gate, caller: Caller, progress: Progress) -> GateReport:
    if job.json:
        caller = caller._replace(streams=caller.streams._replace(stdout=caller.streams.stderr))
    keeper = _Gatekeeper(project, job, caller, progress)
    tree = keeper.look(project).tree
    projects = with_nested(project, tree)
    search_path = caller.env.get("PATH", os.defpath)
    demands, skipped = gate.demands(projects, caller.cwd, job.base, job.verifiers, search_path)
    ignored = set(folders_below(project, tree)) - {each.folder for each in projects}
    skipped |= {f"{storable(folder)}/": "a config above it ignores it" for folder in sorted(ignored)}
    demands = [keeper.meet(demand) for demand in demands]
    results = [check for demand in demands for check in keeper.results(demand)]
    results += [_text_result(caller.cwd, text, file) for text, file in job.must_contain]
    passes = keeper.all_recorded and {check.status for check in results if check.gates} == {Status.PASS}
    uncovered = list(map(storable, gate.uncovered(demands, job.base)))
    return GateReport(Status.PASS if passes else Status.FAIL, results, skipped, uncovered)


class _Gatekeeper:
    """Runs what the demands lack. It looks at the files again only once something has run."""

    def __init__(self, top: Project, job: protocol.Gate, caller: Caller, progress: Progress) -> None:
        self._top, self._job, self._caller, self._progress = top, job, caller, progress
        self._snapshots = Snapshots(self._snapshot)
        self._swept: set[tuple[str, ...]] = set()
        self.all_recorded = True

    def look(self, project: Project) -> Overview:
        return overview_of(project, self._snapshots.of(project))

    def meet(self, demand: Demand) -> Demand:
        """Gives the form of it that was run last."""
        if demand.has_no_folder:
            return demand
        passing = [] if self._job.fresh or demand.always_run else self._having(demand.project, Status.PASS)
        self._run(demand.project, [name for name in demand.project.config.checks if name not in passing])
        for retry in demand.retries():
            stale = self._having(demand.project, Status.STALE)
            last_runs = [check.last_run for check in self.look(demand.project).checks if check.declared]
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
        found = self.look(project)
        for name, shown_as in labels.items():
            explained = explain(project, found.named(name), self._caller.env)
            yield views.gate_check(shown_as, demand.origin, explained, found)

    def _run(self, project: Project, names: list[str]) -> None:
        if not names:
            return
        job = self._job
        self._caller.streams.say(views.project_heading(self._top, project))
        went_well = checks.run_named(project, names, self._caller, self._progress, job.jobs, job.timeout)
        self._snapshots = Snapshots(self._snapshot)
        # A failure that could not be recorded must not leave an earlier PASS to speak for the check.
        self.all_recorded &= went_well or not set(names) <= set(self._having(project, Status.PASS))

    def _snapshot(self, project: Project) -> Snapshot:
        """One sweep is enough, since each run makes its own."""
        if project.ignore in self._swept:
            return project.tracker.snapshot()
        self._swept.add(project.ignore)
        return swept(project, self._progress)

    def _having(self, project: Project, status: Status) -> list[str]:
        """In the order of the config."""
        found = self.look(project)
        return [name for name in project.config.checks if found.named(name).standing.status is status]


def _text_result(cwd: bytes, text: bytes, file: bytes) -> GateCheck:
    problem = gate.missing_text(cwd, text, file)
    note = f"{storable(file)} must contain {storable(text)!r}" + (f": {problem}" if problem else "")
    return GateCheck("must-contain", "--must-contain", Status.FAIL if problem else Status.PASS, True, note)
