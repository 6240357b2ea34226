"""The canary of a fix's own lines."""

from collections.abc import Sequence

from proofrund.core.canary.attempts import Outcome
from proofrund.core.canary.verdict import Verdict, decide
from proofrund.core.tree import Node
from proofrund.service.canary.dbt.guard import UnconfinedDbtError
from proofrund.service.canary.rig import Limits, Rig
from proofrund.service.canary.trial import try_all
from proofrund.service.observation import Recipe
from proofrund.service.worktree import Project
from proofrund.system.process import Caller


def survivors(
    project: Project,
    unfixed: Node,
    fixed: Node,
    recipe: Recipe,
    caller: Caller,
    limits: Limits = Limits(),  # noqa: B008 - immutable
    test_globs: Sequence[str] = (),
) -> list[str]:
    """Of the source lines that differ. Empty only if mutants were tried and none survived."""
    from proofrund.service.canary import code

    lines = code.changed_source(project, unfixed, fixed, recipe, test_globs)
    if not (attempts := code.attempts(project, fixed, lines)):
        return ["cannot tell: nothing in the fix could be mutated"]
    with Rig(project, recipe, fixed, caller, limits) as rig:
        try:
            findings = try_all(rig, "code", attempts)
        except UnconfinedDbtError as error:
            return [f"cannot tell: {error}"]
    verdict, reason = decide(findings)
    doubts = [f"cannot tell: {reason}"] if verdict is Verdict.CANNOT_TELL else []
    return [*doubts, *(tried.summary for tried in findings.having(Outcome.SURVIVED))]
