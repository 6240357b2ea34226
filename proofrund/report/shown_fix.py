"""Finds the open fix that a page or report shows, which may belong to a nested project."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from proofrund.checks.nesting import with_nested
from proofrund.checks.overview import Overview
from proofrund.fix.evidence.summary import FixSummary, copy_of_open_fix, summary_of
from proofrund.fix.index import Fix
from proofrund.fix.report import FixStanding
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Node, differences
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project


class Drift(NamedTuple):
    """The edits that have made a fix STALE."""

    since: str
    paths: list[str]


def open_fix(projects: Sequence[Project], wanted: FixStanding | None) -> tuple[Project, Fix] | None:
    """Returns the wanted fix, or else the first that is open."""
    fixes = [(project, fix) for project in projects if (fix := copy_of_open_fix(project))]
    return min(fixes, key=lambda each: not wanted or each[1].opened.fix != wanted.id, default=None)


def shown_fix(overview: Overview, env: Mapping[str, str]) -> tuple[FixSummary | None, Drift | None]:
    """Returns the fix for a saved report, with the secrets of `env` redacted. It caches nothing."""
    top = overview.project
    if not overview.fix or not (found := open_fix(with_nested(top, overview.tree), overview.fix)):
        return None, None
    project, fix = found
    tree = overview.tree if project.ignore == top.ignore else project.tracker.snapshot().tree
    return summary_of(project, fix, tree.digest.hex(), env), drift_of(project, fix, tree, cached=False)


def drift_of(project: Project, fix: Fix, tree: Node, cached: bool = True) -> Drift | None:
    """Returns the files that differ from the checked code, if any do and that code is still stored."""
    if not (check := fix.check_of(tree.digest.hex())) or check.fingerprint.tree == tree.digest.hex():
        return None
    versions = {"the last check": check.fingerprint.tree}
    if fix.steps:  # until a repair's patch is applied, its own files are no edit of the user's
        versions["the code was copied"] = fix.opened.unfixed
    stored = _stored if cached else _stored.__wrapped__
    try:
        drifts = [
            Drift(since, [printable(path) for _, path in differences(stored(project, digest), tree)])
            for since, digest in versions.items()
        ]
    except (ProofRunError, OSError):
        return None
    nearest = min(drifts, key=lambda drift: len(drift.paths))
    return nearest if nearest.paths else None


@lru_cache(maxsize=2)
def _stored(project: Project, digest: str) -> Node:
    from proofrund.kernel.scratch.resettable_copy import archive_of  # slow to import

    return archive_of(project).tree(digest)
