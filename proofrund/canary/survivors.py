"""Runs a canary on the source lines that a fix changed."""

from collections.abc import Sequence

from proofrund.canary.attempts import Outcome
from proofrund.canary.dbt.guard import DBT_GUARD, UnconfinedDbtError
from proofrund.canary.mutant_runner import Limits, MutantRunner
from proofrund.canary.trial import try_all
from proofrund.canary.verdict import Verdict, decide
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command, Need
from proofrund.kernel.worktree import Project


def survivors(
    project: Project,
    unfixed: Node,
    fixed: Node,
    command: Command,
    caller: Caller,
    limits: Limits = Limits(),  # noqa: B008 - immutable
    test_globs: Sequence[str] = (),
    needs: Sequence[Need] = (),
) -> list[str]:
    """Mutates the source lines that differ, and returns a line for each mutant that survived.

    An inconclusive canary adds a "cannot tell" line, so the list is empty only if mutants were tried and none
    survived.
    """
    from proofrund.canary import code

    lines = code.changed_source(project, unfixed, fixed, test_globs)
    if not (attempts := code.attempts(project, fixed, lines)):
        return ["cannot tell: nothing in the fix could be mutated"]
    with MutantRunner(project, command, fixed, caller, limits, DBT_GUARD, needs=needs) as runner:
        try:
            findings = try_all(runner, "code", attempts)
        except UnconfinedDbtError as error:
            return [f"cannot tell: {error}"]
    verdict, reason = decide(findings)
    doubts = [f"cannot tell: {reason}"] if verdict is Verdict.CANNOT_TELL else []
    return [*doubts, *(tried.summary for tried in findings.having(Outcome.SURVIVED))]
