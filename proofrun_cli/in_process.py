"""The engine in the client's own process. It starts no event loop, which some sandboxes would hang."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from proofrun_cli.job_control import JobControl
from proofrund import protocol
from proofrund.engine import questions
from proofrund.engine.requests import FindProject
from proofrund.service.worktree import Project, Worktree, find_root, nearest_git
from proofrund.system.streams import Streams
from proofrund.wire import write_all


@contextmanager
def projects(live: bool = False) -> Iterator[FindProject]:
    worktrees: dict[bytes, Worktree] = {}

    def find_project(cwd: bytes) -> Project:
        if (folder := nearest_git(cwd)) not in worktrees:
            worktrees[folder] = Worktree(find_root(cwd), live)
        return worktrees[folder].project(cwd)

    try:
        yield find_project
    finally:
        for worktree in worktrees.values():
            worktree.close()


def serve(message: bytes) -> int:
    request = msgspec.msgpack.decode(message, type=protocol.Request)
    with projects() as find_project:
        if isinstance(request.command, protocol.Job):
            from proofrund.engine.jobs import perform

            with JobControl() as job:
                return perform(request, find_project, os.getpid(), Streams(0, 1, 2), job.control)
        answer = questions.answer(request, find_project, Streams(0, 1, 2).warn, lambda seconds: None)
        write_all(1, answer.stdout.encode())
        write_all(2, answer.stderr.encode())
        return answer.exit_code
