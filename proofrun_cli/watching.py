"""The lines of `watch --json`, across the deaths and restarts of daemons."""

import os
import queue
import threading
import time
from collections.abc import Iterator

import msgspec

from proofrun_cli import client, spawn
from proofrund import wire

_RETRY_SECONDS = 0.5


def updates(cwd: bytes, ticks: bool = False) -> Iterator[bytes]:
    """JSON objects, without line ends. With `ticks`, also an empty one now and then with no news."""
    from proofrund.service.worktree import nearest_git

    nearest_git(cwd)
    last = b""
    for line in _from_anywhere(cwd):
        if line and line != last:
            last = line
            yield line
        elif ticks:
            yield b""


def _from_anywhere(cwd: bytes) -> Iterator[bytes]:
    from proofrund.views.report import unknown_update

    message = client.request({"type": "Watch"}, cwd)
    has_spoken = False
    while client.wants_daemon():
        try:
            frames = client.Frames(client.connect(message))
            while True:
                kind, payload = frames.next_reply()
                has_spoken = True
                yield payload if kind == wire.UPDATE else b""
        except client.NoAnswerError as failure:
            if has_spoken:
                yield msgspec.json.encode(unknown_update("the daemon does not answer"))
            if failure.was_heard:
                time.sleep(_RETRY_SECONDS)
            elif not (failure.start_another and spawn.start_daemon()):
                break
    yield from _from_own_engine(cwd)


def _from_own_engine(cwd: bytes) -> Iterator[bytes]:
    from proofrun_cli.in_process import worktrees
    from proofrund.engine.requests import projects_in
    from proofrund.engine.watching import watch

    lines: queue.Queue[bytes] = queue.Queue(maxsize=1)
    with worktrees(live=True) as find:
        find_project = projects_in(find)
        engine = threading.Thread(target=watch, args=(cwd, os.environ, find_project, lines.put), daemon=True)
        engine.start()
        while True:
            try:
                yield lines.get(timeout=1)
            except queue.Empty:
                if not engine.is_alive():
                    raise SystemExit(1) from None
