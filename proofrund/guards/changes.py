"""Reads the files that differ from a commit, and applies a project's guards to them."""

import os
from collections.abc import Callable, Iterable, Sequence

from proofrund.guards.judging import Judge
from proofrund.guards.limits import MAX_BYTES
from proofrund.guards.records import Edit, GuardResult
from proofrund.kernel.fingerprint.tree import EMPTY, EXECUTABLE, FILE, UNREADABLE_FILE, Node, differing_leaves
from proofrund.kernel.host import git
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.worktree import Project

_MAX_COMPARISONS = 100_000


def fork_point(root: bytes, commit: str) -> str:
    """Returns where HEAD left `commit`'s history, so that what changed there since is not judged."""
    found = git.ask(root, "merge-base", commit, "HEAD", ok=(0, 1)) if git.head(root) else b""
    return found.decode().strip() or commit


def judge_since(
    judges: Sequence[Judge],
    commit: str | None,
    tree: Node,
    only: Callable[[bytes], bool] = lambda path: True,
    is_on_disk: bool = True,
) -> list[GuardResult]:
    """Applies guards of one project to what differs between `commit` and `tree`."""
    if not judges:
        return []
    edits = _edits(
        judges[0].project, commit, tree, lambda p: only(p) and any(j.covers(p) for j in judges), is_on_disk
    )
    return [judge.judge(edits) for judge in judges]


def text_at(path: bytes) -> bytes:
    """Reads just enough of a large file to show that it is over the limit."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(MAX_BYTES + 1)


def _edits(
    project: Project, commit: str | None, tree: Node, wanted: Callable[[bytes], bool], is_on_disk: bool
) -> list[Edit]:
    archive = archive_of(project)
    before = archive.revision(commit, tree)[1] if commit else EMPTY
    differing = list(differing_leaves(before, tree))
    kinds = (FILE, EXECUTABLE, UNREADABLE_FILE[:1])
    present = {path for path, _, now in differing if now and now[:1] in kinds and wanted(path)}
    gone = {path for path, _, now in differing if not now} if present else set()
    earlier = [
        (p, was) for p, was, _ in differing if was and was[:1] in kinds and (p in present or p in gone)
    ]
    old = {path: data for path, _, data in archive.read_all(earlier)}
    if is_on_disk:
        new = {path: text_at(os.path.join(project.worktree.root, path)) for path in sorted(present)}
    else:
        staged = [(path, now) for path, _, now in differing if now and path in present]
        new = {path: data for path, _, data in sorted(archive.read_all(staged))}
    moved_from = _moves({p: old[p] for p in gone & old.keys()}, {p: new[p] for p in new if p not in old})
    return [
        Edit(path, old.get(moved_from.get(path, path), b""), text, moved_from.get(path))
        for path, text in new.items()
    ]


def _moves(removed: dict[bytes, bytes], added: dict[bytes, bytes]) -> dict[bytes, bytes]:
    """Pairs added files with the removed ones that hold most of their lines. Git pairs no untracked file."""
    lines = {path: set(text.splitlines()) for path, text in removed.items()}
    compares_all = len(removed) * len(added) <= _MAX_COMPARISONS
    moves = {}
    for path, text in added.items() if removed else ():
        own, name = set(text.splitlines()), b"/" + os.path.basename(path)
        candidates: Iterable[bytes] = lines if compares_all else (p for p in lines if p.endswith(name))
        shared, source = max(((len(own & lines[each]), each) for each in candidates), default=(0, b""))
        if 2 * shared > len(own):
            moves[path] = source
            del lines[source]
    return moves
