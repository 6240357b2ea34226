"""Carries out `fix init`, `check`, `status`, `list` and `close`."""

import os
from collections.abc import Callable
from typing import TypeVar

from proofrund.fix import messages, opening, scenarios, signed_reports, stages, suites, views
from proofrund.fix.change import without_leftovers
from proofrund.fix.outdated import as_it_stands
from proofrund.fix.records import FixClosed
from proofrund.fix.report import FixReport, report_on
from proofrund.fix.rules import USAGE_EXIT_CODE, VERIFIED
from proofrund.fix.stage_printer import StagePrinter
from proofrund.fix.stage_runner import StageRunner
from proofrund.kernel.errors import ProofRunError, UsageError, error_line, failure
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.host.process import Caller
from proofrund.kernel.requester import JobRequester, Requester
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.text import as_json
from proofrund.kernel.worktree import Project
from proofrund.protocol import Message

Job = TypeVar("Job", bound=Message)


def init(message: messages.FixInit, requester: JobRequester) -> int:
    return give_verdict(_init, message, requester, wants_json=False)


def check(message: messages.FixCheck, requester: JobRequester) -> int:
    return give_verdict(_check, message, requester, message.json)


def status(message: messages.FixStatus, requester: JobRequester) -> int:
    return give_verdict(_status, message, requester, message.json)


def list_fixes(_: messages.FixList, requester: Requester) -> None:
    requester.say(views.list_text(signed_reports.listed(requester.project)))


def close(_: messages.FixClose, requester: JobRequester) -> None:
    name = signed_reports.open_fix(requester.project).opened.fix
    requester.worktree.log.append(FixClosed(fix=name))
    requester.say(f"closed {name}\n")


def give_verdict(
    work: Callable[[Project, Job, Caller, Progress, StagePrinter], FixReport | None],
    job: Job,
    requester: JobRequester,
    wants_json: bool,
) -> int:
    """Calls `work`, prints its report, and returns the exit code.

    Any error except a usage error is reported as a verdict.
    """
    printer = StagePrinter(requester.warn if wants_json else requester.streams.say)
    try:
        report = work(requester.project, job, requester.caller, requester.progress, printer)
    except UsageError as error:
        requester.warn(error_line(error))
        return USAGE_EXIT_CODE
    except (ProofRunError, OSError) as error:
        report = signed_reports.refusal(error, failure(error))
    if report is None:
        return 0
    if report.verdict != VERIFIED:
        printer.say(views.output_tail(printer.failure_output))
    requester.streams.say(
        as_json(report) if wants_json else views.verdict_text(report, requester.wants_colour)
    )
    return report.exit_code


def _status(
    project: Project, job: messages.FixStatus, _: Caller, progress: Progress, __: StagePrinter
) -> FixReport:
    return _report(project, project.full_snapshot(progress).tree.digest.hex(), job.json)


def _init(
    project: Project, job: messages.FixInit, caller: Caller, progress: Progress, printer: StagePrinter
) -> FixReport | None:
    """Opens a fix and takes its baseline. Returns None if the bug was reproduced, or for a dry run."""
    job = scenarios.as_repro(project, job, caller)
    commands, detected, notes = suites.choose(project, job, caller, may_guess=False)
    opening.require_readiness(project, commands, job.terms, caller.env)
    printer.say(
        views.commands_text([*map(job.terms.placed, commands)]) + "".join(f"{note}\n" for note in notes)
    )
    if job.dry_run:
        opening.require_revision(project, job.base)
        printer.say("A dry run: these would be run on the unfixed code. Nothing was run or written.\n")
        return None
    project.tracker.follow()
    head, now = project.full_snapshot(progress)
    archive = archive_of(project)
    opened, unfixed = opening.snapshot(project, archive, commands, job, head, now, detected)
    if set_aside := project.worktree.log.append(opened):
        caller.streams.warn(views.set_aside_text(set_aside))
    with (
        ResettableCopy(project, archive, False, caller.env, opened.is_all_in_containers) as copy,
        project.shown_as_running("fix"),
    ):
        runner = StageRunner(project, signed_reports.open_fix(project), now, copy, 0, caller, printer)
        stages.take_baseline(runner, unfixed, now)
    if not stages.is_reproduced(runner):
        return report_on(runner.fix, now.digest.hex())
    printer.say(
        f"The bug is reproduced. Next: {'' if opened.base else 'make the fix, then '}proofrun fix check\n"
    )
    return None


def _check(
    project: Project, job: messages.FixCheck, caller: Caller, progress: Progress, printer: StagePrinter
) -> FixReport | None:
    if job.narrow_waiver is not None and not (job.narrow_waiver.strip() and os.isatty(caller.streams.stdin)):
        raise UsageError("--accept-narrow needs a reason, and a person at a terminal to give it")
    fix = signed_reports.open_fix(project)
    opening.require_readiness(project, fix.opened.commands, fix.opened.terms, caller.env)
    printer.say(views.commands_text(fix.opened.commands, has_repro=not fix.opened.task_checks))
    if job.dry_run:
        revert = "" if job.no_revert else ", and the repro in a scratch copy with and without the fix"
        printer.say(f"A dry run: this would run the repro {job.reruns} times, each suite{revert}.\n")
        return None
    project.tracker.follow()
    head, on_disk = project.full_snapshot(progress)
    opening.require_readable(on_disk)
    if fix.patch_check and on_disk.digest.hex() == fix.opened.unfixed:  # there is nothing to check yet
        return _report(project, fix.opened.unfixed, job.json)
    archive = archive_of(project)
    now = without_leftovers(on_disk, fix, archive)
    with (
        ResettableCopy(project, archive, job.sandbox, caller.env, fix.opened.is_all_in_containers) as copy,
        project.shown_as_running("fix"),
    ):
        if job.sandbox:
            copy.holding(now)  # raises if no sandbox is available, which makes the verdict BLOCKED
        elif not job.no_revert:
            copy.prepare(now)
        archive.keep(now)  # for the diff, and in case a file is edited before the copy has it
        runner = StageRunner(project, fix, None if job.sandbox else now, copy, job.timeout, caller, printer)
        checked = stages.check(runner, head, now, job)
    # An edit that disturbed a run is already a reason in the verdict. A later edit makes the report STALE.
    disturbed = any(run.disturbed for run in fix.runs if run.attempt == runner.attempt)
    tree = checked.fingerprint.tree if disturbed else project.tracker.snapshot().tree.digest.hex()
    return _report(project, tree, job.json)


def _report(project: Project, tree: str, signed: bool) -> FixReport:
    return (
        signed_reports.signed_report(project, tree)
        if signed
        else report_on(as_it_stands(project, signed_reports.open_fix(project), tree), tree)
    )
