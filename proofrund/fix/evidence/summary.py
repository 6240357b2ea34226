"""Gathers everything that a reader is shown about a fix."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from proofrund.fix.evidence.patches import FileChange, changes
from proofrund.fix.index import Fix, Fixes
from proofrund.fix.outdated import as_it_stands
from proofrund.fix.records import FixRun, FixStep, Stage
from proofrund.fix.report import FixReport, report_on, runs_behind
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.worktree import Project


class BeforeAndAfter(NamedTuple):
    """The digests of one artifact, from the unfixed code and from the fixed code."""

    path: str
    before: str | None
    after: str | None


class FixSummary(NamedTuple):
    report: FixReport
    runs: list[FixRun]
    """The runs that the verdict is based on."""
    unconcluded: list[FixRun]
    """The runs of a `fix check` that is under way, or was cut short."""
    changes: list[FileChange] | None
    """The changes from the unfixed code to the checked code; None if that code is no longer stored."""
    artifacts: list[BeforeAndAfter]
    steps: list[FixStep]
    """The steps, if this is a supervised repair."""


def copy_of_open_fix(project: Project) -> Fix | None:
    with project.worktree.log.evidence() as (history, _):
        fix = history.index(Fixes).open_in(project.name)
        return fix.copy() if fix else None


def summary_of(project: Project, fix: Fix, tree: str) -> FixSummary:
    fix = as_it_stands(project, fix, tree)
    check = fix.check_of(tree)
    runs = runs_behind(fix, check)
    concluded = {each.attempt for each in fix.checks}
    unconcluded = [
        run
        for run in fix.runs
        if run.attempt == fix.runs[-1].attempt and run.attempt not in concluded and run not in runs
    ]
    key = _FixKey(fix.opened.fix, len(fix.checks), fix)
    changed = _changes(project, key, check.fingerprint.tree) if check else []
    return FixSummary(report_on(fix, tree), runs, unconcluded, changed, _paired(runs), fix.steps)


@dataclass(frozen=True)
class _FixKey:
    """A cache key that lets copies of one fix share their diffs, which a live page needs at every update."""

    id: str
    checks: int
    fix: Fix = field(compare=False)


@lru_cache(maxsize=4)
def _changes(project: Project, key: _FixKey, tree: str) -> list[FileChange] | None:
    try:
        return changes(project, key.fix, tree)
    except (ProofRunError, OSError):
        return None


def _paired(runs: list[FixRun]) -> list[BeforeAndAfter]:
    before, after = (
        {(run.command, a.path): a.digest for run in runs if run.stage is stage for a in run.artifacts}
        for stage in (Stage.BASELINE, Stage.FIXED)
    )
    return [BeforeAndAfter(key[1], before.get(key), after.get(key)) for key in sorted({*before, *after})]
