"""`gate`, and what is about to be committed."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.status import Status
from proofrund.core.text import storable
from proofrund.engine import checks
from proofrund.engine.questions import describe
from proofrund.engine.requests import wants_colour
from proofrund.service import batches, gate, staged
from proofrund.service.overview import Overview, explain, overview, overview_of, swept_overview
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import gate as views
from proofrund.views import reasons
from proofrund.views.gate import GateCheck, GateReport
from proofrund.views.report import as_json, check_report


def perform(project: Project, request: protocol.Request, caller: Caller, progress: Progress) -> int:
    if (env := _outside_pre_commit(caller.env)) is not caller.env:
        caller = caller._replace(env=env)
        request = replace(request, env={os.fsencode(name): os.fsencode(value) for name, value in env.items()})
    match job := request.command:
        case protocol.Gate():
            return _gate(project, request, job, caller, progress)
        case protocol.StagedStatus():
            return _staged_status(project, request, job, caller, progress)
    assert isinstance(job, protocol.RunAll)
    return _run_staged(project, job, caller, progress)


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
    search_path = caller.env.get("PATH", os.defpath)
    demands, skipped = gate.demands(project, caller.cwd, job.base, job.verifiers, search_path)
    if job.json:
        caller = caller._replace(streams=caller.streams._replace(stdout=caller.streams.stderr))
    all_recorded = True

    def run(project: Project, names: list[str]) -> None:
        nonlocal all_recorded
        went_well = checks.run_named(project, names, caller, progress, job.jobs, job.timeout)
        # A failure that could not be recorded must not leave an earlier PASS to speak for the check.
        all_recorded &= went_well or not set(names) <= set(_having(overview(project), Status.PASS))

    def meet(demand: gate.Demand) -> gate.Demand:
        before = swept_overview(demand.project, progress)
        passing = [] if job.fresh or demand.always_run else _having(before, Status.PASS)
        run(demand.project, [name for name in demand.project.config.checks if name not in passing])
        for retry in demand.retries():
            now = overview(demand.project)
            has_failed = any(c.declared and c.last_run and not c.last_run.passed for c in now.checks)
            if has_failed or not _having(now, Status.STALE):
                break
            names = _having(now, Status.STALE) if retry is demand else list(retry.project.config.checks)
            demand = retry
            run(demand.project, names)
        return demand

    demands = [meet(demand) for demand in demands]
    results = [check for demand in demands for check in _results(demand, caller)]
    results += [_text_result(caller.cwd, text, file) for text, file in job.must_contain]
    passes = all_recorded and {check.status for check in results if check.gates} == {Status.PASS}
    uncovered = list(map(storable, gate.uncovered(demands, job.base)))
    return GateReport(Status.PASS if passes else Status.FAIL, results, skipped, uncovered)


def _having(found: Overview, status: Status) -> list[str]:
    """In the order of the config."""
    return [name for name in found.project.config.checks if found.named(name).standing.status is status]


def _text_result(cwd: bytes, text: bytes, file: bytes) -> GateCheck:
    problem = gate.missing_text(cwd, text, file)
    note = f"{storable(file)} must contain {storable(text)!r}" + (f": {problem}" if problem else "")
    return GateCheck("must-contain", "--must-contain", Status.FAIL if problem else Status.PASS, True, note)


def _results(demand: gate.Demand, caller: Caller) -> list[GateCheck]:
    found, results = overview(demand.project), []
    for name in demand.project.config.checks:
        check = found.named(name)
        explained = explain(demand.project, check, caller.env)
        status, receipt, stale, _ = check.standing
        run = check_report(explained, found)
        notes = reasons.result(receipt) if receipt and not stale else "", reasons.tally(explained), run.note
        results.append(
            GateCheck(name, demand.origin, status, check.gates, "; ".join(filter(None, notes)), run)
        )
    return results


def _staged_status(
    project: Project,
    request: protocol.Request,
    job: protocol.StagedStatus,
    caller: Caller,
    progress: Progress,
) -> int:
    version = staged.staged(project, caller, progress)
    found = overview_of(version.project, version.snapshot)
    code, stdout, stderr = describe(replace(request, command=protocol.Status(job.strict, job.json)), found)
    caller.streams.say(stdout)
    caller.streams.warn(stderr)
    if found.state is not Status.PASS:
        caller.streams.warn(views.staged_advice(version.unstaged))
    return code


def _run_staged(project: Project, job: protocol.RunAll, caller: Caller, progress: Progress) -> int:
    version = staged.staged(project, caller, progress)
    names = batches.choose(version.project, [os.fsdecode(name) for name in job.only], False, progress)
    if job.stale:
        found = overview_of(version.project, version.snapshot)
        names = [name for name in names if found.named(name).standing.status is not Status.PASS]
    went_well = checks.run_named(
        version.project,
        names,
        caller,
        progress,
        job.jobs,
        job.timeout,
        lambda plan, by: staged.run(version, plan, by),
    )
    return 0 if went_well else 1
