"""Handles `run`, `run-all` and `forget`."""

import os
from contextlib import suppress

from proofrund.checks import batches, closing_table, failed_first, messages, plans, present_images, run_text
from proofrund.checks.overview import overview
from proofrund.checks.status import Status
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.records import Forgotten
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.runner.command import PartialCommand
from proofrund.kernel.text import printable


def run(message: messages.Run, requester: JobRequester) -> int:
    project, name, caller = requester.project, os.fsdecode(message.name), requester.caller
    if message.failed and name not in project.commands:
        raise ProofRunError(f"--failed is for a declared check, and {printable(name)} is not one")
    command = plans.command_for(project, name, [os.fsdecode(word) for word in message.argv], caller)
    is_partial = isinstance(command, PartialCommand)
    has_heading = is_partial
    if (is_partial or project.declared(name, command)) and (needed := project.config.checks[name].needs):
        needs = batches.Batch(project, caller, requester.progress, timeout=message.timeout)
        needs_pass = needs.run(needed, skip_passing=True)
        if not needs.may_run(name, caller) or not needs_pass:
            return 1
        has_heading |= bool(needs.ran)
    if has_heading:
        caller.streams.say(run_text.heading(name, command, caller.env))
    if is_partial:
        caller.streams.warn(run_text.about_added_arguments(command))
    if message.failed and (exit_code := failed_first.rerun(name, requester, message.timeout)):
        _warn_if_still_pass(name, requester)
        return exit_code
    caller = caller._replace(jobs=message.jobs)
    outcome = batches.run_and_report(project, name, command, caller, requester.progress, message.timeout)
    if is_partial and not outcome.receipt.passed:
        _warn_if_still_pass(name, requester)
    return outcome.exit_code


def _warn_if_still_pass(name: str, requester: JobRequester) -> None:
    """Follows a partial run that failed, since no status or gate will know of it."""
    with suppress(ProofRunError):  # no status can be worked out, so none is PASS
        if overview(requester.project, sweep=False).named(name).standing.status is Status.PASS:
            requester.warn(run_text.still_pass(name))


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
    if message.stale:
        present_images.look_up([batch.project], batch.caller.env)
    went_well = batch.run(names, skip_passing=message.stale)
    if not batch.ran:
        requester.say(f"nothing to run: every {'named ' if message.only else ''}check is PASS\n")
    else:
        with suppress(ProofRunError):  # no status can be worked out, which each run has said
            rows = closing_table.rows_of(batch, names, overview(batch.project, sweep=False))
            requester.say_lines(closing_table.table(rows, requester.wants_colour))
    return 0 if went_well else 1


def forget(message: messages.Forget, requester: JobRequester) -> None:
    project, name = requester.project, os.fsdecode(message.name)
    if overview(project).named(name).declared:
        raise ProofRunError(f"{printable(name)} is declared in the config; remove it there first")
    project.worktree.log.append(Forgotten(project=project.name, check=name))
    requester.say(f"forgot {name}\n")
