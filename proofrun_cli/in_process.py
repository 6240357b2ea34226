"""The engine in the client's own process. It starts no event loop, which some sandboxes would hang."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from proofrun_cli.job_control import JobControl
from proofrund import engine, protocol
from proofrund.service.worktree import Project, Worktree, find_root
from proofrund.system.streams import Streams
from proofrund.wire import write_all


@contextmanager
def projects() -> Iterator[engine.FindProject]:
    worktrees: list[Worktree] = []

    def find_project(cwd: bytes) -> Project:
        worktrees.append(Worktree(find_root(cwd)))
        return worktrees[-1].project(cwd)

    try:
        yield find_project
    finally:
        for worktree in worktrees:
            worktree.close()


def serve(message: bytes) -> int:
    request = msgspec.msgpack.decode(message, type=protocol.Request)
    with projects() as find_project:
        if isinstance(request.command, protocol.Job):
            with JobControl() as job:
                return engine.perform(request, find_project, os.getpid(), Streams(0, 1, 2), job.control)
        answer = engine.answer(request, find_project, lambda text: write_all(2, text.encode()))
        write_all(1, answer.stdout.encode())
        write_all(2, answer.stderr.encode())
        return answer.exit_code
