"""Carries out `fix drive`, `fix apply` and `fix deliver`."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from proofrund.fix import messages, opening, signed_reports, suites, views
from proofrund.fix.evidence import package, patches
from proofrund.fix.evidence.pull_request import pull_request_text
from proofrund.fix.handlers import give_verdict
from proofrund.fix.index import Fixes
from proofrund.fix.repair import branches, promotion
from proofrund.fix.repair.drive import Drive
from proofrund.fix.repair.presets import commands_of
from proofrund.fix.repair.readiness import readiness
from proofrund.fix.report import FixReport
from proofrund.fix.stage_printer import StagePrinter
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError, UsageError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Difference, differences
from proofrund.kernel.host.process import Caller
from proofrund.kernel.requester import JobRequester, LocalRequester
from proofrund.kernel.runner.command import Command
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project

_TITLE_LENGTH = 100


def drive(message: messages.FixDrive, requester: JobRequester) -> int:
    return give_verdict(_drive, message, requester, message.json)


def apply(message: messages.FixApply, requester: LocalRequester) -> None:
    patch = promotion.verified_patch(requester.project, message.shown)
    if promotion.is_applied(patch):
        requester.say("your files already hold this patch\n")
        return
    requester.say_lines(_listed(patch.changes))
    if not message.yes:
        requester.require_approval("Apply this to your files?", "--yes")
    promotion.apply(patch)
    requester.say("applied; nothing is staged or committed\n")


def deliver(message: messages.FixDeliver, requester: LocalRequester) -> None:
    if message.pr and not shutil.which("gh"):
        raise ProofRunError("--pr needs GitHub's `gh` on PATH")
    project, remote = requester.project, os.fsdecode(message.remote)
    patch = promotion.verified_patch(project, message.shown)
    opened, tree = patch.fix.opened, patch.check.fingerprint.tree
    branch, title = message.branch or f"proofrun/fix-{opened.fix[:8]}", f"Fix: {opened.title or opened.fix}"
    changes = promotion.beyond_head(patch)
    requester.say_lines(_listed(changes))
    if others := {path for _, path in changes} - {path for _, path in patch.changes}:
        requester.say(
            f"That includes {len(others)} of your own uncommitted files, which were tested with it.\n"
        )
    promotion.deliver(patch, changes, branch, f"{title}\n\nProofRun verified the tree {tree}.\n")
    requester.say(f"the branch {printable(branch)} holds the verified content\n")
    if message.pr:
        report = signed_reports.signed_report(project, tree, patch.fix)
        body = pull_request_text((), report, patches.changes(project, patch.fix, tree))
        if not message.yes:
            requester.require_approval(f"Push it to {printable(remote)}, and open a pull request?", "--yes")
        branches.open_pull_request(project.worktree.root, remote, branch, title, body)


def _listed(changes: Sequence[Difference]) -> list[str]:
    return [f"  {kind:<8} {printable(path)}" for kind, path in changes]


def _drive(
    project: Project, job: messages.FixDrive, caller: Caller, progress: Progress, printer: StagePrinter
) -> FixReport | None:
    options = messages.FixInit(job.repro or "true", job.suites, job.terms)
    commands, detected, notes = suites.choose(project, options, caller, may_guess=True)
    if not commands[1:]:  # fail before spending money on an agent
        printer.say("".join(f"{note}\n" for note in notes))
        raise ProofRunError("no suite is declared or detected, so no patch could be VERIFIED; give --suite")
    if not job.repro:
        commands = (commands[1], *commands[1:])
    opening.require_readiness(project, commands, job.terms, caller.env)
    folder = _output_folder(caller.cwd, job.output) if job.output else None
    if job.dry_run:
        agent = Command(("sh", "-c", commands_of(job.agent).editing), commands[0].folder)
        named = {views.command_name(index): command for index, command in enumerate(commands)}
        text, missing = readiness(project, {"agent": agent, **named}, caller)
        printer.say(text + "A dry run: nothing was run or written.\n")
        if missing:
            raise ProofRunError(f"not on PATH: {', '.join(missing)}")
        return None
    printer.say(views.commands_text(commands) + "".join(f"{note}\n" for note in notes))
    project.tracker.follow()
    start = project.full_snapshot(progress)
    opened, _ = opening.snapshot(project, archive_of(project), commands, options, *start, detected)
    redactor = redactor_in(caller.cwd, caller.env)
    title = redactor.output(job.bug.strip().splitlines()[0].encode()).decode(errors="replace")
    log = project.worktree.log
    with log.evidence() as (history, _):
        replaced = history.index(Fixes).open_in(project.name)
    if set_aside := log.append(replace(opened, title=title.lstrip("# ")[:_TITLE_LENGTH])):
        caller.streams.warn(views.set_aside_text(set_aside))
    if replaced:
        printer.say(f"This replaces the open fix {replaced.opened.fix}.\n")
    repair = Drive(project, signed_reports.fix_by_id(project, opened.fix), start, job, caller, printer)
    try:
        with project.shown_as_running("fix"):
            repair.run()
    finally:
        fix = signed_reports.fix_by_id(project, opened.fix)
        tree = fix.patch_check.fingerprint.tree if fix.patch_check else opened.unfixed
        folder = folder or Path(os.fsdecode(log.file.folder), "evidence", opened.fix)
        report = package.export(project, folder, tree, repair.transcripts, fix)
        printer.say(views.attempts_text(fix) + f"The evidence is in {printable(str(folder))}\n")
    if edited := [
        printable(path) for _, path in differences(start.tree, project.full_snapshot(progress).tree)
    ]:
        printer.say(views.edited_meanwhile_text(edited))
    if not job.json:  # the JSON report is signed, so it must not be changed
        report.next_step = views.after_repair(
            report, printable(str(folder)), bool(repair.transcripts), bool(edited)
        )
    return report


def _output_folder(cwd: bytes, output: bytes) -> Path:
    """Returns the `--output` folder. An unusable one is refused now, before any work is done."""
    folder = Path(os.fsdecode(os.path.join(cwd, output)))
    if os.path.lexists(folder):
        raise UsageError(f"{printable(str(folder))} exists; --output needs a new folder")
    parent = next(parent for parent in folder.parents if os.path.lexists(parent))
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise UsageError(f"--output: cannot make a folder in {printable(str(parent))}")
    return folder
