"""Runs one check in the worktree, and signs a receipt for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from proofrund.checks.receipts import RunOutcome, sign
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.disturbance import CodeUnderTest
from proofrund.kernel.runner.in_worktree import in_worktree
from proofrund.kernel.runner.run import executable_of, run_command
from proofrund.kernel.worktree import UNDECLARED, Project

_LOOK_SECONDS = 0.1

Reconsider = Callable[[list[bytes]], None]
"""Called now and then during a run, with the files that have already spoilt it."""


def run(
    project: Project,
    name: str,
    command: Command,
    caller: Caller,
    progress: Progress,
    timeout: float = 0,
    reconsider: Reconsider = lambda _: None,
) -> RunOutcome:
    """A `timeout` of 0 stands for the check's own."""
    declared = project.declared(name, command)
    check, declared_name = declared or UNDECLARED, name if declared else None
    with in_worktree(project, progress) as site, project.shown_as_running(name):
        project.require_every_input(declared_name, site.start.tree)
        code = CodeUnderTest(site, project.subject(declared_name), project.regenerated_by(check))
        executable = executable_of(command, site.path, caller)
        with _chores(project, code.before, lambda: reconsider(code.spoilt_by(site.touched_so_far()))):
            seen = run_command(command, site, caller, timeout or check.timeout)
        tested = code.conclude()
        if tested.subject.digest != code.before.digest:
            project.worktree.log.keep_tree(tested.subject)
        return sign(project, name, command, executable, caller, seen, tested)


@contextmanager
def _chores(project: Project, subject: Node, look_again: Callable[[], None]) -> Iterator[None]:
    """What can be done while the command runs, instead of before or after."""
    over = threading.Event()

    def work() -> None:
        with suppress(ProofRunError, OSError):  # the end of the run meets it, and reports it
            if project.tracker.feed.exact:  # any other has just swept
                project.tracker.audit()
            project.worktree.log.keep_tree(subject)
            project.tracker.save()
            with project.worktree.log.evidence():
                pass
            while not over.wait(_LOOK_SECONDS):
                look_again()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        yield
    finally:
        over.set()
        worker.join()
