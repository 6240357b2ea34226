"""What is about to be committed, and running checks on exactly that."""

import os
from typing import NamedTuple

from proofrund.core.grafting import with_files
from proofrund.core.tree import FOLDER, SYMLINK, Difference, Leaf, Lookup, Node, Snapshot, differences
from proofrund.service.copies import Copy, archive_of
from proofrund.service.nesting import folders_below, not_ignored
from proofrund.service.overview import swept
from proofrund.service.plans import Plan
from proofrund.service.receipts import Outcome, Tested, sign
from proofrund.service.runs import announced
from proofrund.service.versions import File, Version
from proofrund.service.worktree import Project
from proofrund.system import git
from proofrund.system.archive import Archive
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller


class Staged(NamedTuple):
    projects: list[Project]
    """The nearest and those below it, with the configs that are about to be committed."""
    snapshot: Snapshot
    unstaged: list[Difference]
    """How the worktree differs."""


def staged(project: Project, caller: Caller, progress: Progress) -> Staged:
    """Under `commit -a` or with a pathspec, git names a temporary index in the hook's environment."""
    index = caller.env.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": index} if index else {}
    archive = archive_of(project)
    head, now = swept(project, progress)
    tree = archive.staged(os.fsencode(index) if index else None, now)
    tree = with_files(tree, _staged_but_for_line_ends(archive, tree, now, env))
    projects = _projects(project, caller.cwd, archive, tree)
    return Staged(projects, Snapshot(head, tree), list(differences(tree, now)))


def _projects(on_disk: Project, cwd: bytes, archive: Archive, tree: Node) -> list[Project]:
    files = Lookup(tree)

    def read(path: bytes) -> File | None:
        leaf = files.leaf(path)
        return File(archive.read(path, leaf), leaf[:1] == SYMLINK) if leaf and leaf[:1] != FOLDER else None

    version = Version(on_disk.worktree, "staged", read)
    top = version.nearest(on_disk.worktree.relative(cwd)) or on_disk
    return [top, *not_ignored(folders_below(top, tree), version.project_in, top)]


def _staged_but_for_line_ends(
    archive: Archive, tree: Node, now: Node, env: dict[str, str]
) -> dict[bytes, Leaf | None]:
    """Files that are wholly staged, though a checkout would give them other line ends than they have."""
    in_index, on_disk = Lookup(tree), Lookup(now)
    alike = []
    for kind, path in differences(tree, now):
        one, other = in_index.leaf(path), on_disk.leaf(path)
        if kind == "changed" and one and other and one[:1] == other[:1] and path not in now.unreadable:
            texts = {archive.read(path, leaf).replace(b"\r\n", b"\n") for leaf in (one, other)}
            if len(texts) == 1:
                alike.append(path)
    return {path: on_disk.leaf(path) for path in git.wholly_staged(archive.root, alike, env)}


def run(project: Project, snapshot: Snapshot, plan: Plan, caller: Caller) -> Outcome:
    tree = snapshot.tree
    project.require_every_input(plan.name, tree)
    code = project.subject(plan.name).of(tree)
    with Copy(project, archive_of(project), env=caller.env) as copy, announced(project, plan.name):
        seen = copy.run(tree, plan.recipe, caller, thorough=False)
        disturbed = list(filter(Lookup(code).leaf, copy.holding(tree).strayed()))
    project.worktree.ledger.keep_tree(code)
    executable = plan.recipe.executable(project.worktree.root)
    return sign(project, plan, caller, seen, Tested(executable, snapshot, code, disturbed))
