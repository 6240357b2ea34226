"""Handles `status --staged` and `run-all --staged`."""

import os

from proofrund.checks import batches, closing_table, messages, present_images, run_text, staged, status_text
from proofrund.checks.nesting import label
from proofrund.checks.pre_commit import outside_pre_commit
from proofrund.checks.status import Status
from proofrund.checks.status_handlers import show_status
from proofrund.kernel.requester import JobRequester


def status(message: messages.StagedStatus, requester: JobRequester) -> int:
    caller = outside_pre_commit(requester.caller)
    requester.env = dict(caller.env)
    version = staged.staged(requester.project, caller, requester.progress)
    found = version.overview(caller)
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
    went_well, rows = True, []
    for project in with_checks if with_checks and not message.only else [top]:
        names = batches.choose(project, [os.fsdecode(name) for name in message.only])
        if message.stale:
            present_images.look_up([project], caller.env)
            due = version.not_passing(project, caller)
            names = [name for name in names if name in due]
        if names:
            requester.say(run_text.project_heading(top, project))
            batch = staged.run_in_copies(
                version.snapshot, project, names, caller, progress, message.jobs, message.timeout
            )
            went_well &= batch.all_earned_a_pass
            # `output` shows the worktree's run, which is this one only if everything is staged.
            found, has_output = version.overview_of(project, caller), not version.unstaged
            rows += [
                row._replace(name=label(top, project, row.name))
                for row in closing_table.rows_of(batch, names, found, has_output)
            ]
    if rows:
        requester.say_lines(closing_table.table(rows, requester.wants_colour))
    return 0 if went_well else 1
