"""The engine in the client's own process. It starts no event loop, which some sandboxes would hang."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from proofrun_cli.client import show
from proofrun_cli.job_control import JobControl
from proofrund import protocol
from proofrund.engine import questions
from proofrund.engine.requests import Worktrees
from proofrund.service.worktree import Worktree, find_root, nearest_git
from proofrund.system.streams import Streams


@contextmanager
def worktrees(live: bool = False) -> Iterator[Worktrees]:
    found: dict[bytes, Worktree] = {}

    def find(cwd: bytes) -> Worktree:
        if (folder := nearest_git(cwd)) not in found:
            found[folder] = Worktree(find_root(cwd), live)
        return found[folder]

    try:
        yield find
    finally:
        for worktree in found.values():
            worktree.close()


def serve(message: bytes) -> int:
    request = msgspec.msgpack.decode(message, type=protocol.Request)
    with worktrees() as find:
        if isinstance(request.command, protocol.Job):
            from proofrund.engine.jobs import perform

            with JobControl() as job:
                return perform(request, find, os.getpid(), Streams(0, 1, 2), job.control)
        answer = questions.answer(request, find, Streams(0, 1, 2).warn, lambda seconds: None)
        return show(answer.exit_code, answer.stdout.encode(), answer.stderr.encode())
