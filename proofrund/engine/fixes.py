"""`fix init`, `fix check` and `fix status`."""

from proofrund import protocol
from proofrund.core.errors import ProofRunError, UsageError
from proofrund.core.fix.report import FixReport, report_on
from proofrund.core.fix.rules import USAGE_EXIT_CODE, VERIFIED
from proofrund.engine.narrator import Narrator
from proofrund.engine.requests import FindProject, wants_colour
from proofrund.service.copies import Copy, archive_of
from proofrund.service.fix import opening, reports, stages
from proofrund.service.fix.bench import Bench
from proofrund.service.fix.change import without_leftovers
from proofrund.service.overview import swept
from proofrund.service.runs import announced
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import fix as views
from proofrund.views.errors import complaint, failure
from proofrund.views.report import as_json


def perform(request: protocol.Request, find_project: FindProject, caller: Caller, progress: Progress) -> int:
    job = request.command
    assert isinstance(job, protocol.FixJob)
    wants_json = not isinstance(job, protocol.FixInit) and job.json
    narrator = Narrator(caller.streams.warn if wants_json else caller.streams.say)
    try:
        project = find_project(request.cwd)
        if isinstance(job, protocol.FixInit):
            report = _init(project, job, caller, progress, narrator)
        elif isinstance(job, protocol.FixDrive):
            from proofrund.engine.repairs import drive

            report = drive(project, job, caller, progress, narrator)
        elif isinstance(job, protocol.FixCheck):
            report = _check(project, job, caller, progress, narrator)
        else:
            report = _report(project, swept(project, progress).tree.digest.hex(), wants_json)
    except UsageError as error:
        caller.streams.warn(complaint(error))
        return USAGE_EXIT_CODE
    except (ProofRunError, OSError) as error:
        report = reports.refusal(error, failure(error))
    if report is None:
        return 0
    if report.verdict != VERIFIED:
        narrator.say(views.output_tail(narrator.telling_output))
    caller.streams.say(as_json(report) if wants_json else views.verdict_text(report, wants_colour(request)))
    return report.exit_code


def _init(
    project: Project, job: protocol.FixInit, caller: Caller, progress: Progress, narrator: Narrator
) -> FixReport | None:
    """None if there is no verdict to give yet: the bug was reproduced, or it was a dry run."""
    commands = opening.commands_of(project, job, caller.cwd, caller.env)
    opening.require_readiness(project, commands, job.terms, caller.env)
    narrator.say(views.commands_text(commands))
    if job.dry_run:
        opening.require_revision(project, job.base)
        narrator.say("A dry run: these would be run on the unfixed code. Nothing was run or written.\n")
        return None
    project.tracker.follow()
    head, now = swept(project, progress)
    archive = archive_of(project)
    opened, unfixed = opening.snapshot(project, archive, commands, job, head, now)
    if set_aside := project.worktree.ledger.append(opened):
        caller.streams.warn(views.set_aside_text(set_aside))
    with Copy(project, archive, env=caller.env) as copy, announced(project, "fix"):
        bench = Bench(project, reports.open_fix(project), now, copy, 0, caller, narrator)
        stages.take_baseline(bench, unfixed, now)
    if not stages.is_reproduced(bench):
        return report_on(bench.fix, now.digest.hex())
    narrator.say(
        f"The bug is reproduced. Next: {'' if opened.base else 'make the fix, then '}proofrun fix check\n"
    )
    return None


def _check(
    project: Project, job: protocol.FixCheck, caller: Caller, progress: Progress, narrator: Narrator
) -> FixReport | None:
    fix = reports.open_fix(project)
    opening.require_readiness(project, fix.opened.commands, fix.opened.terms, caller.env)
    narrator.say(views.commands_text(fix.opened.commands))
    if job.dry_run:
        revert = "" if job.no_revert else ", and the repro in a scratch copy with and without the fix"
        narrator.say(f"A dry run: this would run the repro {job.reruns} times, each suite{revert}.\n")
        return None
    project.tracker.follow()
    head, on_disk = swept(project, progress)
    opening.require_readable(on_disk)
    if fix.patch_check and on_disk.digest.hex() == fix.opened.unfixed:  # there is nothing to check yet
        return _report(project, fix.opened.unfixed, job.json)
    archive = archive_of(project)
    now = without_leftovers(on_disk, fix, archive)
    with Copy(project, archive, job.sandbox, caller.env) as copy, announced(project, "fix"):
        if job.sandbox:
            copy.holding(now)  # if there is no sandbox to be had, that blocks the check
        elif not job.no_revert:
            copy.prepare(now)
        archive.keep(now)  # for the diff, and in case a file is edited before the copy has it
        bench = Bench(project, fix, None if job.sandbox else now, copy, job.timeout, caller, narrator)
        checked = stages.check(bench, head, now, job)
    # If a file was edited during the later stages, this is STALE; if during the first, the verdict says so.
    disturbed = any(run.disturbed for run in fix.runs if run.attempt == bench.attempt)
    tree = checked.fingerprint.tree if disturbed else project.tracker.snapshot().tree.digest.hex()
    return _report(project, tree, job.json)


def _report(project: Project, tree: str, signed: bool) -> FixReport:
    return reports.signed_report(project, tree) if signed else report_on(reports.open_fix(project), tree)
