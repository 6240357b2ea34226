"""Handles `run`, `run-all` and `forget`."""

import os

from proofrund.checks import batches, messages, plans, run_text
from proofrund.checks.overview import overview
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.records import Forgotten
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import printable


def run(message: messages.Run, requester: JobRequester) -> int:
    project, name, caller = requester.project, os.fsdecode(message.name), requester.caller
    command = plans.command_for(project, name, [os.fsdecode(word) for word in message.argv], caller)
    if (check := project.declared(name, command)) and check.needs:
        needs = batches.Batch(project, caller, requester.progress, timeout=message.timeout)
        needs_pass = needs.run(check.needs, skip_passing=True)
        if not needs.may_run(name, caller) or not needs_pass:
            return 1
        if needs.ran:
            caller.streams.say(run_text.heading(name, command, caller.env))
    return batches.run_and_report(
        project, name, command, caller, requester.progress, message.timeout
    ).exit_code


def run_all(message: messages.RunAll, requester: JobRequester) -> int:
    if message.staged and not message.unattended:
        from proofrund.checks import staged_handlers  # slow to import

        return staged_handlers.run_all(message, requester)
    names = batches.choose(requester.project, [os.fsdecode(name) for name in message.only])
    batch = batches.Batch(
        requester.project, requester.caller, requester.progress, message.jobs, message.timeout
    )
    if message.unattended:
        from proofrund.checks import unattended  # slow to import

        batch.caller, batch.run_check = unattended.as_allowed(batch.project, batch.caller), unattended.run
    went_well = batch.run(names, skip_passing=message.stale)
    if not batch.ran:
        requester.say(f"nothing to run: every {'named ' if message.only else ''}check is PASS\n")
    return 0 if went_well else 1


def forget(message: messages.Forget, requester: JobRequester) -> None:
    project, name = requester.project, os.fsdecode(message.name)
    if overview(project).named(name).declared:
        raise ProofRunError(f"{printable(name)} is declared in the config; remove it there first")
    project.worktree.log.append(Forgotten(project=project.name, check=name))
    requester.say(f"forgot {name}\n")
