"""Runs one check in the worktree, and signs a receipt for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from proofrund.checks.receipts import RunOutcome, sign
from proofrund.kernel.context.present import GitState
from proofrund.kernel.context.recording import ContextRecorder
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command, PartialCommand
from proofrund.kernel.runner.disturbance import CodeUnderTest
from proofrund.kernel.runner.in_worktree import in_worktree
from proofrund.kernel.runner.run import run_command
from proofrund.kernel.worktree import UNDECLARED, Project

_POLL_SECONDS = 0.1
_CACHED_BY_PARTIAL_RUN = (
    "it started no test runner, so it may have reused a partial run's result; "
    "remove its stamp file or cache, or give it `results: exit-code` if it has no tests"
)

Reconsider = Callable[[list[bytes]], None]
"""Called periodically during a run, with the changed files that have already made it STALE."""


def run(
    project: Project,
    name: str,
    command: Command,
    caller: Caller,
    progress: Progress,
    timeout: float = 0,
    reconsider: Reconsider = lambda _: None,
) -> RunOutcome:
    """Runs the command and records its receipt. A `timeout` of 0 means the check's own timeout."""
    is_partial = isinstance(command, PartialCommand)
    declared = project.config.checks[name] if is_partial else project.declared(name, command)
    check, declared_name = declared or UNDECLARED, name if declared else None
    if command.image:
        from proofrund.checks import container_runs  # most checks do without it

        return container_runs.run(project, name, command, caller, progress, timeout or check.timeout)
    with in_worktree(project, progress, caller.asked_at) as site, project.shown_as_running(name):
        project.require_every_input(declared_name, site.start.tree)
        code = CodeUnderTest(site, project.subject(declared_name), project.regenerated_by(check))
        state = GitState(site.start.head, project.worktree.log.git_dir)
        with (
            ContextRecorder(project, name, command, caller, site, state, code.before) as recorder,
            _background_work(
                project, code.before, lambda: reconsider(code.invalidating(site.touched_so_far()))
            ) as start_work,
        ):
            seen = run_command(
                command,
                site,
                caller,
                timeout or check.timeout,
                reads_to_report=recorder.reads_to_report,
                earlier_junit=recorder.earlier.junit,
                on_start=start_work,
                on_exit=recorder.stop_watching,
            )
        tested = code.conclude()
        if tested.subject.digest != code.before.digest:
            project.worktree.log.keep_tree(tested.subject)
        recorded = recorder.conclude(seen, tested.snapshot.tree, edited=tested.edited)
        if seen.passed and not seen.tests and _may_rest_on_partial_run(project, name, command):
            recorded = recorded._replace(doubt=recorded.doubt or _CACHED_BY_PARTIAL_RUN)
        masked = [path for path in project.tracker.masked() if Lookup(tested.subject).leaf(path)]
        return sign(project, name, command, recorder.executable, caller, seen, tested, recorded, masked)


def _may_rest_on_partial_run(project: Project, name: str, command: Command) -> bool:
    """A build tool takes a partial pass for a whole one, and may then skip the tests."""
    with suppress(ProofRunError, OSError), project.worktree.log.evidence() as (history, _):
        return history.last_tested_in_part(project.name, name, command.invocation)
    return False


@contextmanager
def _background_work(
    project: Project, subject: Node, poll: Callable[[], None]
) -> Iterator[Callable[[], None]]:
    """Does housekeeping in a thread while the command runs, then calls `poll` until the command ends.

    The housekeeping would otherwise add time before or after the run. Call what this yields once the command
    has started, since a busy thread slows every other.
    """
    finished = threading.Event()

    def work() -> None:
        with suppress(ProofRunError, OSError):  # the end of the run hits the same error and reports it
            if project.tracker.feed.exact:  # an inexact feed has just been swept
                project.tracker.audit()
            project.worktree.log.keep_tree(subject)
            project.tracker.save()
            with project.worktree.log.evidence():
                pass
            while not finished.wait(_POLL_SECONDS):
                poll()

    worker = threading.Thread(target=work, daemon=True)
    try:
        yield worker.start
    finally:
        finished.set()
        if worker.ident is None:  # a command that could not start gets a receipt too
            worker.start()
        worker.join()
