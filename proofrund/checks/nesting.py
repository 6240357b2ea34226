"""Finds the projects nested below a project, and combines their statuses.

A gate, a commit and an attestation must satisfy the nested projects as well as the top one.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import accumulate

from proofrund.checks.overview import Overview, overview_of
from proofrund.fix.rules import Verdict
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.fingerprint.hashing import Progress, no_progress
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import Lookup, Node, Snapshot
from proofrund.kernel.host import git
from proofrund.kernel.worktree import Project

_CONFIG = CONFIG_NAME.encode()


class Snapshots:
    """Caches one snapshot of the files for all projects that have the same ignore patterns."""

    def __init__(self, take: Callable[[Project], Snapshot]) -> None:
        self._take = take
        self._taken: dict[tuple[str, ...], Snapshot] = {}

    def of(self, project: Project) -> Snapshot:
        if project.ignore not in self._taken:
            self._taken[project.ignore] = self._take(project)
        return self._taken[project.ignore]


def with_nested(top: Project, tree: Node) -> list[Project]:
    """Returns `top` and the projects below it, using the configs on disk."""
    project, root = top.worktree.project, top.worktree.root
    return [top, *not_ignored(folders_below(top, tree), lambda folder: project(root + b"/" + folder), top)]


def not_ignored(
    folders: Iterable[bytes], read: Callable[[bytes], Project | None], *above: Project
) -> Iterator[Project]:
    """Yields the project in each folder, unless a config above the folder ignores it.

    A config in an ignored folder is only data, such as a test fixture, so it is not read.
    """
    ignores = {project.folder: Patterns(project.ignore) for project in above}
    for folder in sorted(folders):
        outer = (ignore for at, ignore in ignores.items() if not at or folder.startswith(at + b"/"))
        if not any(ignore.match(folder + b"/") for ignore in outer) and (project := read(folder)):
            ignores[folder] = Patterns(project.ignore)
            yield project


def folders_below(top: Project, tree: Node) -> Iterator[bytes]:
    """Yields the folders below `top` that have a config.

    A nested repository is left out, since it has its own log and gates.
    """
    is_another = cache(partial(_is_another_repository, top.worktree.root))
    for below, node in Lookup(tree).folder(top.folder).folders_with(_CONFIG):
        if below and has_config(node):
            _, *on_the_way = accumulate(below.split(b"/")[1:], os.path.join, initial=top.folder)
            if not any(map(is_another, on_the_way)):
                yield on_the_way[-1]


def _is_another_repository(root: bytes, folder: bytes) -> bool:
    """True if the folder has a `.git`, and this repository tracks no files in the folder."""
    if not os.path.lexists(b"%b/%b/.git" % (root, folder)):
        return False
    return folder + b"/" not in git.ask(root, "ls-files", "-z", "--", b":(literal)" + folder)


def has_config(folder: Node) -> bool:
    return _CONFIG in folder.listing and _CONFIG in folder.files()


def projects_named(top: Project, names: Iterable[str | None]) -> list[Project]:
    """Returns `top`, and the nested project of each `CheckStatus.nested_in`."""
    worktree = top.worktree
    below = (worktree.project(worktree.root + b"/" + name.encode()) for name in dict.fromkeys(names) if name)
    return list({project.name: project for project in (top, *below)}.values())


def label(top: Project, project: Project, check: str) -> str:
    """Returns a check's display name, prefixed with its project unless that is `top`."""
    return check if project.folder == top.folder else f"{project.name or '.'}: {check}"


def merged(overviews: Sequence[Overview]) -> Overview:
    """Merges the checks of nested projects into the first overview.

    If the top project has no config and there are nested ones, its own checks are left out.
    """
    top, *nested = overviews
    own = [] if nested and not top.project.has_config else top.checks
    others = [
        check._replace(name=label(top.project, found.project, check.name), nested_in=found.project.name)
        for found in nested
        for check in found.checks
    ]
    running = {
        label(top.project, found.project, name): since
        for found in overviews
        for name, since in found.running.items()
    }
    unproven = next((found.unproven_turn for found in overviews if found.unproven_turn), None)
    return top._replace(checks=own + others, running=running, unproven_turn=unproven)


def overview_with_nested(
    top: Project, progress: Progress = no_progress, sweep: bool = True, audit: bool = False
) -> Overview:
    """Returns the one answer of the pages, the reports and `status --all`.

    Of several open fixes it has the first that is not VERIFIED, so that one success hides no failure.
    With `audit`, it stats every file even if the change feed is exact.
    """
    snapshots = Snapshots(
        lambda project: (
            project.full_snapshot(progress) if audit else project.tracker.snapshot(progress, sweep)
        )
    )
    found = [overview_of(each, snapshots.of(each)) for each in with_nested(top, snapshots.of(top).tree)]
    fixes = [each.fix for each in found if each.fix]
    fix = min(fixes, key=lambda each: each.verdict == Verdict.VERIFIED, default=None)
    return merged(found)._replace(fix=fix)
