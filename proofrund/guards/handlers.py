"""Handles `guard`."""

import os

from proofrund.checks.nesting import Snapshots, with_nested
from proofrund.checks.versions import commit_of
from proofrund.guards import messages, views
from proofrund.guards.changes import fork_point, judge_since
from proofrund.guards.judging import Judge
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.host import git
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.text import as_json, printable


def guard(message: messages.RunGuards, requester: JobRequester) -> int:
    top, root = requester.project, requester.worktree.root
    snapshots = Snapshots(lambda project: project.full_snapshot(requester.progress))
    tree = snapshots.of(top).tree
    projects = [project for project in with_nested(top, tree) if project.config.guards]
    if not projects:
        raise ProofRunError(f"no guards are declared; add them under `guards:` in {CONFIG_NAME}")
    places = tuple(_place(requester, tree, file) for file in message.files) or (b"",)
    since = None if message.whole else git.head(root)
    if message.base:
        since = fork_point(root, commit_of(top.worktree, message.base))
    results = []
    for project in projects:
        judges = [Judge(project, name, requester.caller) for name in project.config.guards]
        files = snapshots.of(project).tree
        results += judge_since(judges, since, files, lambda path: (path + b"/").startswith(places))
    passes = all(result.passes for result in results)
    requester.warn("".join(f"error: {problem}\n" for problem in views.problems(results)))
    requester.say(
        as_json({"passes": passes, "guards": results}) if message.json else views.guard_text(results)
    )
    return 0 if passes else 1


def _place(requester: JobRequester, tree: Node, file: bytes) -> bytes:
    """Returns the prefix that a file or folder gives to paths in the tree."""
    worktree, path = requester.worktree, os.path.realpath(os.path.join(requester.cwd, file))
    if path == worktree.root:
        return b""
    if not (path.startswith(worktree.root + b"/") and Lookup(tree).leaf(worktree.relative(path))):
        raise ProofRunError(f"{printable(file)} is ignored or outside the worktree, so no guard covers it")
    return worktree.relative(path) + b"/"
