"""Gathers everything that a reader is shown about a fix."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from proofrund.browser.frozen import digest_in
from proofrund.fix.comparison import results
from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.index import Fix, Fixes
from proofrund.fix.outdated import as_it_stands
from proofrund.fix.records import REPRO, FixRun, FixStep, Stage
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
    is_unapplied: bool
    """True if the files are still those that an agent was given, and its patch has been checked."""

    @property
    def assertions(self) -> list[tuple[str, str, str]]:
        """Returns each assertion of a frozen scenario, with its outcomes before and after the fix."""
        if not self.report.commands or not digest_in(self.report.commands[REPRO]):
            return []
        before, after = (_outcomes(self.runs, stage) for stage in (Stage.BASELINE, Stage.FIXED))
        names = sorted(before, key=lambda name: int(name.partition(":")[0].removeprefix("step ")))
        return [(name, before[name], after.get(name, "not run")) for name in names]


def copy_of_open_fix(project: Project) -> Fix | None:
    with project.worktree.log.evidence() as (history, _):
        fix = history.index(Fixes).open_in(project.name)
        return fix.copy() if fix else None


def summary_of(project: Project, fix: Fix, tree: str, env: Mapping[str, str] | None = None) -> FixSummary:
    """`env` holds the secrets to redact, if they may not be this process's. Then no diff is cached."""
    fix = as_it_stands(project, fix, tree)
    check = fix.check_of(tree)
    runs = runs_behind(fix, check)
    concluded = {each.attempt for each in fix.checks}
    unconcluded = [
        run
        for run in fix.runs
        if run.attempt == fix.runs[-1].attempt and run.attempt not in concluded and run not in runs
    ]
    changed: list[FileChange] | None = []
    if check and env is not None:
        changed = _changes(project, fix, check.fingerprint.tree, env)
    elif check:
        changed = _cached_changes(
            project, _FixKey(fix.opened.fix, len(fix.checks), fix), check.fingerprint.tree
        )
    is_unapplied = bool(fix.steps and check and tree == fix.opened.unfixed != check.fingerprint.tree)
    return FixSummary(
        report_on(fix, tree), runs, unconcluded, changed, _paired(runs), fix.steps, is_unapplied
    )


@dataclass(frozen=True)
class _FixKey:
    """A cache key that lets copies of one fix share their diffs, which a live page needs at every update."""

    id: str
    checks: int
    fix: Fix = field(compare=False)


@lru_cache(maxsize=4)
def _cached_changes(project: Project, key: _FixKey, tree: str) -> list[FileChange] | None:
    return _changes(project, key.fix, tree, os.environ)


def _changes(project: Project, fix: Fix, tree: str, env: Mapping[str, str]) -> list[FileChange] | None:
    from proofrund.fix.evidence.patches import changes  # slow to import, and only a checked fix needs it

    try:
        return changes(project, fix, tree, env)
    except (ProofRunError, OSError):
        return None


def _outcomes(runs: list[FixRun], stage: Stage) -> dict[str, str]:
    """Returns the worst outcome of each of a scenario's assertions in the runs of a stage."""
    found = [results(run) for run in runs if (run.stage, run.command) == (stage, REPRO)]
    return {
        step[1]: word
        for kind, word in (("passed", "pass"), ("skipped", "not run"), ("failed", "fail"))
        for tests in found
        for name in getattr(tests, kind)
        if (step := re.search(r"::(step \d+: .*)", name))
    }


def _paired(runs: list[FixRun]) -> list[BeforeAndAfter]:
    before, after = (
        {(run.command, a.path): a.digest for run in runs if run.stage is stage for a in run.artifacts}
        for stage in (Stage.BASELINE, Stage.FIXED)
    )
    pictures_first = sorted({*before, *after}, key=lambda key: (not key[1].endswith(".png"), key))
    return [BeforeAndAfter(key[1], before.get(key), after.get(key)) for key in pictures_first]
