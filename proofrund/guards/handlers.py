"""Handles `guard`."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from proofrund.checks.nesting import Snapshots, with_nested
from proofrund.checks.versions import commit_of
from proofrund.guards import messages, views
from proofrund.guards.changes import fork_point, judge_since
from proofrund.guards.judging import Judge
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EMPTY, FOLDER, Lookup, Node, differing_leaves
from proofrund.kernel.host import git
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import as_json, printable
from proofrund.kernel.worktree import Project


def guard(message: messages.RunGuards, requester: JobRequester) -> int:
    top, root = requester.project, requester.worktree.root
    snapshots = Snapshots(lambda project: project.full_snapshot(requester.progress))
    tree = snapshots.of(top).tree
    projects = [each for each in (*_projects_above(top), *with_nested(top, tree)) if each.config.guards]
    if not projects:
        raise ProofRunError(f"no guards are declared; add them under `guards:` in {CONFIG_NAME}")
    places = tuple(_place(requester, tree, file) for file in message.files)
    since = None if message.whole else git.head(root)
    if message.base:
        since = fork_point(root, commit_of(top.worktree, message.base))
    results, every_judge = [], []
    for project in projects:
        judges = [Judge(project, name, requester.caller) for name in project.config.guards]
        # A guard from above also covers other projects, which were not asked about.
        is_above = len(project.folder) < len(top.folder)
        within = places or (top.folder + b"/" if is_above else b"",)
        results += judge_since(judges, since, snapshots.of(project).tree, partial(_is_within, within))
        every_judge += judges
    requester.warn("".join(f"proofrun: {gap}\n" for gap in _gaps(every_judge, tree, places)))
    passes = all(result.passes for result in results)
    requester.warn("".join(f"error: {problem}\n" for problem in views.problems(results)))
    requester.say(
        as_json({"passes": passes, "guards": results}) if message.json else views.guard_text(results)
    )
    return 0 if passes else 1


def _projects_above(project: Project) -> Iterator[Project]:
    while project.folder:
        project = project.worktree.project(os.path.dirname(project.path))
        yield project


def _is_within(places: tuple[bytes, ...], path: bytes) -> bool:
    return (path + b"/").startswith(places)


def _gaps(judges: Sequence[Judge], tree: Node, places: Sequence[bytes]) -> Iterator[str]:
    """Says where nothing is flagged only because no guard looks, as after a typo in `files`."""

    def paths() -> Iterator[bytes]:
        return (path for path, _, _ in differing_leaves(EMPTY, tree))

    for judge in judges:
        if judge.guard.files and not any(map(judge.covers, paths())):
            yield f"guard {judge.name} covers no file; check its `files`"
    for place in filter(None, places):
        path = place.removesuffix(b"/")
        is_folder = (Lookup(tree).leaf(path) or b"")[:1] == FOLDER
        if not is_folder and not any(judge.covers(path) for judge in judges):
            yield f"no guard covers {printable(path)}"


def _place(requester: JobRequester, tree: Node, file: bytes) -> bytes:
    """Returns the prefix that a file or folder gives to paths in the tree."""
    worktree, path = requester.worktree, real_path(os.path.join(requester.cwd, file))
    if path == worktree.root:
        return b""
    if not (path.startswith(worktree.root + b"/") and Lookup(tree).leaf(worktree.relative(path))):
        raise ProofRunError(f"{printable(file)} is ignored or outside the worktree, so no guard covers it")
    return worktree.relative(path) + b"/"
