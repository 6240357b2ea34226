"""Carries out `drive`."""

import os
from collections.abc import Callable, Mapping

from proofrund.drive import messages
from proofrund.drive.gate_checks import gate_checks
from proofrund.fix import opening, task_stages, views
from proofrund.fix.handlers import give_verdict
from proofrund.fix.phases import TASK_TRANSITIONS, Phase, PhaseResult
from proofrund.fix.records import REPRO, FixOpened
from proofrund.fix.repair import prompts
from proofrund.fix.repair.agents import AgentRole
from proofrund.fix.repair.drive import Drive
from proofrund.fix.repair.supervising import Supervisor
from proofrund.fix.report import FixReport
from proofrund.fix.stage_printer import StagePrinter
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Snapshot
from proofrund.kernel.host.process import Caller
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.runner.command import Command
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project


class TaskDrive(Drive):
    transitions = TASK_TRANSITIONS
    heading = "The task"
    command_name = "drive"

    def _actions(self) -> Mapping[Phase, Callable[[], PhaseResult]]:
        return {Phase.SUITES: self._take_baseline, Phase.WORKING: self._work}

    def _take_baseline(self) -> PhaseResult:
        """A check may fail here, since the task may be to make it pass."""
        with self._copy() as copy:
            task_stages.take_baseline(self._new_runner(copy), self._start.tree)
        return PhaseResult.GOOD

    def _work(self) -> PhaseResult:
        own, *checks = self._fix.opened.commands
        lines = [
            check.line + ("" if check.folder == own.folder else f"  # in the repository's ./{check.folder}")
            for check in checks
        ]
        return self._let_agent_write(AgentRole.TASK, prompts.for_task(lines))


def drive(message: messages.DriveTask, requester: JobRequester) -> int:
    return give_verdict(_drive, message, requester, message.json)


def _drive(
    project: Project, job: messages.DriveTask, caller: Caller, progress: Progress, printer: StagePrinter
) -> FixReport | None:
    supervisor = Supervisor(project, job, caller, progress, printer)
    found, skipped = gate_checks(project, job.verifiers, caller, progress)
    checks = dict(enumerate(found, REPRO + 1))
    # A task has no repro. This takes its place among the commands, and is never run.
    commands = (Command(("proofrun", "gate"), project.name), *(check.command for check in found))
    needs = {index: check.needs for index, check in checks.items() if check.needs}
    needed = [need.command for check in found for need in check.needs]
    opening.require_recordable(project, [*commands, *needed], job.terms, caller.cwd, caller.env)
    opening.require_readiness(project, commands, job.terms, caller.env)
    notes = "".join(printable(f"Skipped {kind}: {why}.") + "\n" for kind, why in skipped.items())
    if job.dry_run:
        supervisor.dry_run({printable(check.name): check.command for check in found}, notes)
        return None
    printer.say(views.commands_text(commands, has_repro=False) + notes)

    def open_on(start: Snapshot) -> FixOpened:
        opening.require_readable(start.tree)
        archive_of(project).keep(start.tree)
        return FixOpened(
            fix=os.urandom(8).hex(),
            project=project.name,
            commands=commands,
            terms=job.terms,
            unfixed=start.tree.digest.hex(),
            needs=needs,
            task_checks={index: check.name for index, check in checks.items()},
            timeouts={index: check.timeout for index, check in checks.items() if check.timeout},
        )

    return supervisor.run(TaskDrive, open_on)
