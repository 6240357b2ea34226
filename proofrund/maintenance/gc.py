"""Handles `gc`, which frees stored data that no status or open fix needs."""

import os
from collections.abc import Iterator
from contextlib import suppress

from rich.filesize import decimal

from proofrund.checks.overview import overview
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EMPTY
from proofrund.kernel.host import git
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.worktree import Worktree
from proofrund.maintenance import messages


def collect(_: messages.CollectGarbage, requester: LocalRequester) -> None:
    here, worktree = requester.project, requester.worktree
    with worktree.log.evidence() as (history, problem), worktree.log.borrowed() as borrowed:
        histories = history, *(each.history for each in borrowed.readers)
        names = {here.name, *(receipt.project for each in histories for receipt in each.all_latest())}
    shown = list(_shown(worktree, names))
    for root in _roots(worktree) - {worktree.root}:  # their statuses may be borrowed from here
        with suppress(ProofRunError, OSError):  # it is gone, or has no status
            shown += _shown(requester.worktrees(root), names)
    freed = worktree.log.collect_garbage(shown)
    if problem:
        requester.warn(f"kept all that this worktree's records may need, because {problem}\n")
    requester.say_lines(f"{decimal(size):>10}  {kind}" for kind, size in freed.items() if size)
    requester.say(f"freed {decimal(sum(freed.values()))}\n")


def _roots(worktree: Worktree) -> set[bytes]:
    fields = git.ask(worktree.root, "worktree", "list", "--porcelain").split(b"\n")
    roots = (field.removeprefix(b"worktree ") for field in fields if field.startswith(b"worktree "))
    return {root for root in roots if os.path.lexists(root + b"/.git")}


def _shown(worktree: Worktree, names: set[str]) -> Iterator[Receipt]:
    """Yields the receipts behind the statuses of these projects."""
    folders = {os.path.normpath(worktree.root + b"/" + name.encode()) for name in names}
    for project in map(worktree.project, folders):
        if not project.is_ignored(EMPTY):
            for check in overview(project).checks:
                yield from filter(None, (check.standing.receipt, check.last_run))
