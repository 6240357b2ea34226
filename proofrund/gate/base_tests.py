"""Compares the tests that ran on the base commit with those that run now."""

from collections.abc import Sequence

from proofrund.checks.nesting import label
from proofrund.checks.overview import Overview
from proofrund.checks.versions import commit_of, projects_in_base
from proofrund.gate.lost_tests import LostTests, lost_since, names_in, run_on
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.records import TestNames
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.worktree import Project


def lost_since_base(
    overviews: Sequence[Overview], cwd: bytes, base: str
) -> tuple[list[LostTests], list[str]]:
    """Returns the lost tests, and the checks whose tests on `base` are unknown. The top project is first."""
    top = overviews[0].project
    commit, log = commit_of(top.worktree, base), top.worktree.log
    in_base = projects_in_base(top, cwd, commit)
    lost, not_compared = [], []
    for now in overviews:
        theirs = in_base.get(now.project.folder)
        for check in now.checks:
            receipt = check.standing.receipt
            if not (theirs and check.name in theirs.config.gating() and receipt and receipt.test_names):
                continue
            shown_as = label(top, now.project, check.name)
            if not (before := _tests_in(theirs, check.name, commit, now)):
                not_compared.append(shown_as)
            elif found := lost_since(before, check, log, shown_as):
                lost.append(found)
    return lost, not_compared


def _tests_in(theirs: Project, name: str, commit: str, now: Overview) -> TestNames | None:
    try:
        _, tree = archive_of(now.project).revision(commit, now.tree)
        run = run_on(theirs, name, theirs.subject(name).of(tree).digest.hex())
    except (ProofRunError, OSError):  # this only informs, so it must not fail the gate
        return None
    return names_in(theirs.worktree.log, run.test_names) if run else None
