"""Applies guards for the gate, with the earlier form of those that were weakened, and for a commit."""

from collections.abc import Callable, Iterator, Sequence

from proofrund.checks.nesting import label
from proofrund.checks.staged import Staged
from proofrund.checks.status import Status
from proofrund.checks.versions import commit_of
from proofrund.gate.demands import Demand
from proofrund.gate.views import GONE, GateCheck
from proofrund.gate.weakening import guard_label
from proofrund.guards import views
from proofrund.guards.changes import fork_point, judge_since
from proofrund.guards.judging import Judge
from proofrund.guards.records import GuardResult
from proofrund.guards.unasked import judges_for_hook
from proofrund.kernel.config.model import Config
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.host import git
from proofrund.kernel.host.process import Caller
from proofrund.kernel.worktree import Project

_LINES_SHOWN = 50


def on_commit(version: Staged, parents: Sequence[str | None], caller: Caller | None) -> list[GuardResult]:
    """Judges the staged text. Without a `caller`, a guard's command runs only if it is allowed."""
    results = []
    for project in version.projects:
        with judges_for_hook(project, Config()) as unasked:
            judges = [Judge(project, each.name, caller) for each in unasked] if caller else unasked
            found = [judge_since(judges, each, version.snapshot.tree, is_on_disk=False) for each in parents]
        for first, *others in zip(*found, strict=True):
            # A merge is not blamed for what one of its parents had.
            first.flagged = [hit for hit in first.flagged if all(hit in each.flagged for each in others)]
            results.append(first)
    return results


def guard_rows(
    top: Project,
    demands: Sequence[Demand],
    base: str | None,
    caller: Caller,
    tree_of: Callable[[Project], Node],
) -> Iterator[GateCheck]:
    root = top.worktree.root
    since = fork_point(root, commit_of(top.worktree, base)) if base is not None else git.head(root)
    for demand in demands:
        project = demand.project
        judges = [Judge(project, name, caller) for name in project.config.guards]
        if demand.is_earlier_form:
            # A pattern that fails its own examples judged nothing, and the change may be what mends it.
            judges = [judge for judge in judges if not (judge.guard.pattern and judge.disproof())]
        if demand.has_no_folder:
            results = [GuardResult(judge.name, problem=GONE) for judge in judges]
        else:
            results = judge_since(judges, since, tree_of(project))
        for result in results:
            hits = [*result.flagged, *result.exempt]
            yield GateCheck(
                label(top, project, guard_label(result.name)),
                demand.origin,
                Status.FAIL if result.flagged else Status.NOT_RUN if result.problem else Status.PASS,
                True,
                result.problem or views.tally([result]),
                details=[str(hit) for hit in hits[:_LINES_SHOWN]],
                lines=hits,
            )
