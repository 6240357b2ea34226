"""Carries out `fix drive`, `fix apply` and `fix deliver`."""

import os
import shutil
from collections.abc import Sequence

from msgspec.structs import replace

from proofrund.fix import messages, opening, scenarios, signed_reports, suites, views
from proofrund.fix.evidence import patches
from proofrund.fix.evidence.pull_request import pull_request_text
from proofrund.fix.handlers import give_verdict
from proofrund.fix.records import REPRO, FixOpened
from proofrund.fix.repair import branches, promotion
from proofrund.fix.repair.bug_repair import BugRepair
from proofrund.fix.repair.scenario_repair import ScenarioRepair
from proofrund.fix.repair.supervising import Supervisor
from proofrund.fix.report import FixReport
from proofrund.fix.stage_printer import StagePrinter
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Difference, Snapshot
from proofrund.kernel.host.process import Caller
from proofrund.kernel.requester import JobRequester, LocalRequester
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project

_NEEDS_A_RUNNER = (
    "Only a run can show whether a suite is read test by test. If none is, the repair is BLOCKED before the "
    "agent starts.\n"
)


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
    kind, title = "task" if opened.task_checks else "fix", opened.title or opened.fix
    branch = message.branch or f"proofrun/{kind}-{opened.fix[:8]}"
    title = title if opened.task_checks else f"Fix: {title}"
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
    finds_repro = job.repro is None and not job.scenario
    options = messages.FixInit("true" if job.repro is None else job.repro, job.suites, job.terms)
    options = scenarios.as_repro(project, replace(options, scenario=job.scenario), caller)
    commands, detected, notes = suites.choose(project, options, caller, may_guess=True)
    if not commands[1:]:  # fail before spending money on an agent
        printer.say("".join(f"{note}\n" for note in notes))
        raise ProofRunError("no suite is declared or detected, so no patch could be VERIFIED; give --suite")
    if finds_repro:
        commands = (commands[1], *commands[1:])
        notes.append("The repro is the suite in which the agent's new tests fail.")
    opening.require_readiness(project, commands, options.terms, caller.env)
    if job.scenario:
        scenarios.require_browser(caller.env)
    placed = [*map(options.terms.placed, commands)]
    supervisor = Supervisor(project, job, caller, progress, printer)
    said = "".join(f"{note}\n" for note in notes)
    if job.dry_run:
        named = [(views.command_name(index), command) for index, command in enumerate(placed)]
        if job.scenario:
            named.append(("app", replace(commands[REPRO], argv=scenarios.app_command(job.scenario))))
        supervisor.dry_run(dict(named[1:] if finds_repro else named), said + _NEEDS_A_RUNNER * finds_repro)
        return None
    printer.say(views.commands_text(placed, has_repro=not finds_repro) + said)

    def open_on(start: Snapshot) -> FixOpened:
        opened, _ = opening.snapshot(project, archive_of(project), commands, options, *start, detected)
        return replace(opened, finds_repro=finds_repro)

    return supervisor.run(ScenarioRepair if job.scenario else BugRepair, open_on)
