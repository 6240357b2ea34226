"""Runs a check's command after the commands that it needs, for runs that earn no receipts."""

from collections.abc import Callable, Sequence

from proofrund.kernel.runner.command import Need
from proofrund.kernel.runner.run import ObservedRun
from proofrund.kernel.worktree import Project

BROKE_THE_BUILD = "broke the build"
"""How the `results_problem` of a failed need begins."""


def needs_for(project: Project, names: Sequence[str]) -> tuple[Need, ...]:
    """Returns all that these checks need, in running order."""
    checks = project.config.checks
    order = project.config.with_needs(need for name in names for need in checks[name].needs)
    return tuple(Need(name, project.commands[name], checks[name].timeout) for name in order)


def run_after_needs(
    needs: Sequence[Need], run_need: Callable[[Need], ObservedRun], run: Callable[[], ObservedRun]
) -> ObservedRun:
    """Runs the needs and then the command, and adds up their durations.

    A need that fails ends it. That run has a `results_problem` and no tests, so it cannot count as the
    command's own failure.
    """
    spent = 0
    for need in needs:
        seen = run_need(need)
        spent += seen.duration_ms
        if not seen.passed:
            how = seen.failure or f"exit {seen.exit_code}"
            ended = "could not tell" if seen.could_not_tell else "failed"
            problem = f"{BROKE_THE_BUILD}: the needed check {need.check} {ended} ({how})"
            return seen._replace(duration_ms=spent, tests=None, results_problem=problem)
    seen = run()
    return seen._replace(duration_ms=spent + seen.duration_ms)
