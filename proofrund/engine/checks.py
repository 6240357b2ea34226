"""`run` and `run-all`."""

import os
from collections.abc import Callable, Sequence

from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.service import batches, plans, runs
from proofrund.service.plans import Plan
from proofrund.service.receipts import Outcome
from proofrund.service.worktree import Project
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.views import runs as views
from proofrund.views.errors import complaint

Elsewhere = Callable[[Plan, Caller], Outcome]
"""Runs a check on other code than the worktree's."""


def run(project: Project, job: protocol.Run, caller: Caller, progress: Progress) -> int:
    argv = [os.fsdecode(word) for word in job.argv]
    plan = plans.plan(project, os.fsdecode(job.name), argv, job.timeout, caller)
    return carry_out(project, plan, caller, progress).exit_code


def run_all(project: Project, job: protocol.RunAll, caller: Caller, progress: Progress) -> int:
    names = batches.choose(project, [os.fsdecode(name) for name in job.only], job.stale, progress)
    if not names:
        caller.streams.say("nothing to run: every check is PASS\n")
    return 0 if run_named(project, names, caller, progress, job.jobs, job.timeout) else 1


def run_named(
    project: Project,
    names: Sequence[str],
    caller: Caller,
    progress: Progress,
    jobs: int = 1,
    timeout: float = 0,
    elsewhere: Elsewhere | None = None,
) -> bool:
    def run_one(name: str, caller: Caller) -> bool:
        plan = plans.plan(project, name, (), timeout, caller)
        caller.streams.say(views.heading(plan))
        try:
            outcome = carry_out(project, plan, caller, progress, elsewhere)
        except (ProofRunError, OSError) as error:
            caller.streams.warn(complaint(error))
            return False
        return outcome.exit_code == 0 and not outcome.stale_at_birth

    return batches.run_each(names, jobs, caller, run_one)


def carry_out(
    project: Project, plan: Plan, caller: Caller, progress: Progress, elsewhere: Elsewhere | None = None
) -> Outcome:
    caller.streams.warn(views.notices_before(plan, plan.name in project.config.checks))
    outcome = elsewhere(plan, caller) if elsewhere else runs.run(project, plan, caller, progress)
    if outcome.ended_mid_line:
        caller.streams.say("\n")
    caller.streams.warn(views.notices_after(outcome))
    caller.streams.say(views.last_line(outcome))
    return outcome
