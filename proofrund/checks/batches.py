"""Chooses declared checks, runs them, and reports each result to the caller."""

from collections.abc import Callable, Sequence

from proofrund.checks import plans, run_text, runs
from proofrund.checks.overview import full_overview
from proofrund.checks.receipts import RunOutcome
from proofrund.checks.status import Status
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError, error_line
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.parallel import run_each
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project


def choose(project: Project, only: Sequence[str], skip_passing: bool, progress: Progress) -> list[str]:
    """Returns the names of the checks to run, in the config's order."""
    declared = project.config.checks
    if not project.has_config:
        raise ProofRunError(f"no {CONFIG_NAME} here or above; run `proofrun init` first")
    if not declared:
        raise ProofRunError(f"{CONFIG_NAME} declares no checks, so there is nothing to run")
    if unknown := sorted(set(only) - declared.keys()):
        raise ProofRunError(
            printable(f"{CONFIG_NAME} has no check named {', '.join(unknown)}, only {', '.join(declared)}")
        )
    names = [name for name in declared if name in only or not only]
    if skip_passing:
        found = full_overview(project, progress)
        names = [name for name in names if found.named(name).standing.status is not Status.PASS]
    return names


RunCheck = Callable[[Project, str, Command, Caller, Progress, float], RunOutcome]
"""Runs a check on some version of the code, within a timeout, and signs a receipt."""


def run_named(
    project: Project,
    names: Sequence[str],
    caller: Caller,
    progress: Progress,
    jobs: int = 1,
    timeout: float = 0,
    run_check: RunCheck = runs.run,
) -> bool:
    """Runs declared checks. Returns True if every one of them is then PASS."""

    def run_one(name: str, caller: Caller) -> bool:
        command = plans.command_for(project, name, (), caller)
        caller.streams.say(run_text.heading(name, command, caller.env))
        try:
            outcome = run_and_report(project, name, command, caller, progress, timeout, run_check)
        except (ProofRunError, OSError) as error:
            caller.streams.warn(error_line(error))
            return False
        return outcome.exit_code == 0 and not outcome.stale_at_birth

    return run_each(names, jobs, caller, run_one)


def run_and_report(
    project: Project,
    name: str,
    command: Command,
    caller: Caller,
    progress: Progress,
    timeout: float,
    run_check: RunCheck = runs.run,
) -> RunOutcome:
    caller.streams.warn(run_text.notices_before(project, name, command, caller.env))
    outcome = run_check(project, name, command, caller, progress, timeout)
    if outcome.ended_mid_line:
        caller.streams.say("\n")
    caller.streams.warn(run_text.notices_after(outcome))
    caller.streams.say(run_text.last_line(outcome))
    return outcome
