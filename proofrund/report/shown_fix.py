"""Finds the open fix that a page or report shows, which may belong to a nested project."""

from collections.abc import Sequence

from proofrund.checks.nesting import with_nested
from proofrund.checks.overview import Overview
from proofrund.fix.evidence.summary import FixSummary, copy_of_open_fix, summary_of
from proofrund.fix.index import Fix
from proofrund.fix.report import FixStanding
from proofrund.kernel.worktree import Project


def open_fix(projects: Sequence[Project], wanted: FixStanding | None) -> tuple[Project, Fix] | None:
    """Returns the wanted fix, or else the first that is open."""
    fixes = [(project, fix) for project in projects if (fix := copy_of_open_fix(project))]
    return min(fixes, key=lambda each: not wanted or each[1].opened.fix != wanted.id, default=None)


def shown_fix(overview: Overview) -> FixSummary | None:
    top = overview.project
    if not overview.fix or not (found := open_fix(with_nested(top, overview.tree), overview.fix)):
        return None
    project, fix = found
    tree = overview.tree if project.ignore == top.ignore else project.tracker.snapshot().tree
    return summary_of(project, fix, tree.digest.hex())
