"""Chooses declared checks, runs them, and reports each result to the caller."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from proofrund.checks import plans, run_text, runs
from proofrund.checks.overview import Overview, full_overview, overview
from proofrund.checks.receipts import RunOutcome
from proofrund.checks.status import Cause, Standing, Status
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError, error_line
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.parallel import run_each
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project


def choose(project: Project, only: Sequence[str]) -> list[str]:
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
    return [name for name in declared if name in only or not only]


RunCheck = Callable[[Project, str, Command, Caller, Progress, float], RunOutcome]
"""Runs a check on some version of the code, within a timeout, and signs a receipt."""


@dataclass
class Batch:
    """One round of runs of a project's declared checks, each after the checks that it needs."""

    project: Project
    caller: Caller
    progress: Progress
    jobs: int = 1
    timeout: float = 0
    run_check: RunCheck = runs.run
    heading: str = ""
    """Printed before the first run."""
    known: Overview | None = None
    """The statuses, if no run has ended since they were read."""
    ran: set[str] = field(default_factory=set, init=False)
    failed: set[str] = field(default_factory=set, init=False)
    """The checks that ran and did not earn a PASS."""
    blocked: dict[str, str] = field(default_factory=dict, init=False)
    """The checks that were not run, each with the need that did not pass."""
    _is_unsettled: bool = field(default=False, init=False)
    """Whether some run's context changed while it ran."""
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def run(self, names: Sequence[str], skip_passing: bool = False, always: Collection[str] = ()) -> bool:
        """Runs the checks, after those of their needs that are not PASS. True if all are then PASS.

        `always` names the checks that `skip_passing` does not apply to.
        """
        order = self.project.config.with_needs(names)
        forced = set(always if skip_passing else names)
        self._each(order, lambda name: name in forced or not self._is_pass(name))
        settled = not (self.ran and (len(order) > 1 or self._is_unsettled)) or self._rerun_outdated(order)
        return settled and not self.failed

    def run_regardless(self, names: Sequence[str]) -> None:
        """Runs the checks and all that they need, whatever their status."""
        self._each(self.project.config.with_needs(names), lambda _: True)

    @property
    def all_earned_a_pass(self) -> bool:
        return not (self.failed or self._is_unsettled)

    def may_run(self, name: str, caller: Caller) -> bool:
        """True unless a check that this one needs did not pass, which is then said."""
        for need in self.project.config.checks[name].needs:
            if need in self.failed or need in self.blocked:
                self.blocked[name] = self.blocked.get(need, need)
                caller.streams.say(run_text.not_run(name, self.blocked[name]))
                return False
        return True

    def _rerun_outdated(self, order: list[str]) -> bool:
        """Runs once more each check whose context another one changed. True if none is left STALE by that."""

        def is_outdated(name: str) -> bool:
            has_ended_badly = name in self.failed or name in self.blocked
            return not has_ended_badly and self._standing(name).cause is Cause.CONTEXT_CHANGED

        for name in order:
            if is_outdated(name) and self.may_run(name, self.caller):
                self.caller.streams.warn(run_text.running_again(name))
                self._run_one(name, self.caller)
        left = [name for name in order if is_outdated(name)]
        self.caller.streams.warn(run_text.still_outdated(left))
        return not left

    def _each(self, order: list[str], is_due: Callable[[str], bool]) -> None:
        """Gives each check its turn. `is_due` is asked only then, since a build can change the answer."""

        def take_turn(name: str, caller: Caller) -> bool:
            if self.may_run(name, caller) and is_due(name):
                self._run_one(name, caller)
            return True

        checks = self.project.config.checks
        waits_for = {name: checks[name].needs for name in order}
        # A check with `each` uses all the jobs for its items, so such checks take turns.
        for earlier, later in pairwise(name for name in order if checks[name].each):
            waits_for[later] += (earlier,)
        run_each(order, self.jobs, self.caller, take_turn, waits_for)

    def _run_one(self, name: str, caller: Caller) -> None:
        with self._lock:
            if self.heading and not self.ran:
                self.caller.streams.say(self.heading)
            self.ran.add(name)
        caller = caller._replace(jobs=self.jobs)
        command = plans.command_for(self.project, name, (), caller)
        caller.streams.say(run_text.heading(name, command, caller.env))
        try:
            outcome = run_and_report(
                self.project, name, command, caller, self.progress, self.timeout, self.run_check
            )
            if outcome.exit_code or outcome.stale_at_birth:
                self.failed.add(name)
            self._is_unsettled |= bool(outcome.unsettled)
        except (ProofRunError, OSError) as error:
            caller.streams.warn(error_line(error))
            self.failed.add(name)
        with self._lock:
            self.known = None

    def _is_pass(self, name: str) -> bool:
        return self._standing(name).status is Status.PASS

    def _standing(self, name: str) -> Standing:
        """Returns a check's status now. Only the first look is a sweep, since each run makes its own."""
        with self._lock:
            if not self.known:
                project, progress = self.project, self.progress
                self.known = overview(project, sweep=False) if self.ran else full_overview(project, progress)
            return self.known.named(name).standing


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
