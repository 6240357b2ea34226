"""Runs a check that has an `image` on a copy of the worktree's code, and signs a receipt for it."""

from proofrund.checks.receipts import RunOutcome, sign
from proofrund.kernel.context.parts import Context, Part
from proofrund.kernel.context.present import GitState
from proofrund.kernel.context.recording import ContextRecorder, RecordedContext
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.disturbance import CodeUnderTest
from proofrund.kernel.runner.needs import needs_for, run_after_needs
from proofrund.kernel.runner.run import ObservedRun, run_command
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.worktree import Project


def run(
    project: Project, name: str, command: Command, caller: Caller, progress: Progress, timeout: float | None
) -> RunOutcome:
    """Needs that have an image run again first, since what they built was in a copy of their own."""
    snapshot = project.full_snapshot(progress)
    project.require_every_input(name, snapshot.tree)
    state = GitState(snapshot.head, project.worktree.log.git_dir)
    needs = [need for need in needs_for(project, [name]) if need.command.image]
    copy = ResettableCopy(project, archive_of(project), env=caller.env, for_containers=True)
    with copy, project.shown_as_running(name):
        site = copy.holding(snapshot.tree)
        code = CodeUnderTest(site, project.subject(name), project.regenerated_by(project.config.checks[name]))
        parts: list[Part] = []
        doubts: list[str] = []

        def run_one(each: Command, limit: float | None) -> ObservedRun:
            recorder = ContextRecorder(project, name, each, caller, site, state, code.before)
            seen = run_command(each, site, caller, limit, reads_to_report=recorder.reads_to_report)
            context, doubt = recorder.conclude(seen, snapshot.tree)
            parts.extend(context.parts)
            doubts.extend(filter(None, [doubt]))
            return seen

        seen = run_after_needs(
            needs, lambda need: run_one(need.command, need.timeout), lambda: run_one(command, timeout)
        )
        tested = code.conclude()._replace(snapshot=snapshot)
    project.worktree.log.data.keep_tree(tested.subject)
    recorded = RecordedContext(Context(parts), next(iter(doubts), None))
    masked = [path for path in project.tracker.masked() if Lookup(tested.subject).leaf(path)]
    return sign(project, name, command, None, caller, seen, tested, recorded, masked)
