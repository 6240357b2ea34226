"""Handles `status --staged` and `run-all --staged`."""

import os
from functools import partial

from proofrund.checks import batches, messages, run_text, staged, status_text
from proofrund.checks.nesting import merged
from proofrund.checks.overview import overview_of
from proofrund.checks.pre_commit import outside_pre_commit
from proofrund.checks.staged_copies import StagedCopies
from proofrund.checks.status import Status
from proofrund.checks.status_handlers import show_status
from proofrund.kernel.requester import JobRequester


def status(message: messages.StagedStatus, requester: JobRequester) -> int:
    caller = outside_pre_commit(requester.caller)
    requester.env = dict(caller.env)
    version = staged.staged(requester.project, caller, requester.progress)
    found = merged(
        [
            overview_of(each, version.snapshot, staged.git_state(each, version.snapshot, caller))
            for each in version.projects
        ]
    )
    exit_code = show_status(found, requester, message.strict, message.json)
    if found.state is not Status.PASS:
        requester.warn(status_text.staged_advice(version.unstaged))
    return exit_code


def run_all(message: messages.RunAll, requester: JobRequester) -> int:
    """Runs every project's checks on the staged code. `--only` selects among the top project's checks."""
    caller, progress = outside_pre_commit(requester.caller), requester.progress
    version = staged.staged(requester.project, caller, progress)
    top = version.projects[0]
    with_checks = [project for project in version.projects if project.config.checks]
    went_well = True
    for project in with_checks if with_checks and not message.only else [top]:
        names = batches.choose(project, [os.fsdecode(name) for name in message.only])
        if message.stale:
            found = overview_of(
                project, version.snapshot, staged.git_state(project, version.snapshot, caller)
            )
            names = [name for name in names if found.named(name).standing.status is not Status.PASS]
        if names:
            requester.say(run_text.project_heading(top, project))
        with StagedCopies(project, names, caller.env) as copies:
            in_a_copy = partial(staged.run, version.snapshot, copies)
            batch = batches.Batch(project, caller, progress, message.jobs, message.timeout, in_a_copy)
            went_well &= batch.run_regardless(names)
    return 0 if went_well else 1
