"""Handles `gc`, which frees stored data that no status or open fix needs."""

import os

from rich.filesize import decimal

from proofrund.checks.overview import overview
from proofrund.kernel.fingerprint.tree import EMPTY
from proofrund.kernel.requester import LocalRequester
from proofrund.maintenance import messages


def collect(_: messages.CollectGarbage, requester: LocalRequester) -> None:
    here, worktree = requester.project, requester.worktree
    with worktree.log.evidence() as (history, problem):
        names = {receipt.project for receipt in history.all_latest()}
    folders = {here.path, *(os.path.normpath(worktree.root + b"/" + name.encode()) for name in names)}
    projects = [each for each in map(worktree.project, folders) if not each.is_ignored(EMPTY)]
    checks = [check for project in projects for check in overview(project).checks]
    shown = [receipt for check in checks for receipt in (check.standing.receipt, check.last_run) if receipt]
    freed = worktree.log.collect_garbage(shown)
    if problem:
        requester.warn(f"kept all that this worktree's records may need, because {problem}\n")
    requester.say_lines(f"{decimal(size):>10}  {kind}" for kind, size in freed.items() if size)
    requester.say(f"freed {decimal(sum(freed.values()))}\n")
