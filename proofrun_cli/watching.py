"""Produces the lines of `watch --json`, and carries on when a daemon dies or restarts."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec

from proofrun_cli import client, spawn
from proofrund import wire
from proofrund.checks.json_report import Update, unknown_update
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import OpenWorktrees, nearest_git
from proofrund.project_probe import in_project

_RETRY_SECONDS = 0.5


def updates(cwd: bytes, ticks: bool = False, nested: bool = False) -> Iterator[bytes]:
    """Yields a JSON object, with no line end, for each change.

    With `ticks`, it also yields b"" while idle. With `nested`, the projects below this one count too.
    """
    last = b""
    for line in _watch_lines(cwd, nested):
        if line and line != last:
            last = line
            yield line
        elif ticks:
            yield b""


def _watch_lines(cwd: bytes, nested: bool) -> Iterator[bytes]:
    # An editor asks about every repository that it opens a file in. Those with no checks are not hashed.
    root = storable(nearest_git(cwd))
    while not nested and os.path.isdir(cwd) and not in_project(cwd):
        yield msgspec.json.encode(Update(state="NOT RUN", summary="", project=root, problem=None, checks=[]))
        time.sleep(_RETRY_SECONDS)

    message = client.request({"type": "Watch", "nested": nested}, cwd=cwd)
    has_answered = False
    while client.wants_daemon():
        try:
            frames = client.Frames(client.connect(message))
            while True:
                kind, payload = frames.next_reply()
                has_answered = True
                if kind == wire.PROGRESS:
                    wire.write_all(2, payload)
                yield payload if kind == wire.UPDATE else b""
        except client.NoAnswerError as failure:
            if has_answered:
                yield msgspec.json.encode(unknown_update("the daemon does not answer"))
            if failure.was_heard:
                time.sleep(_RETRY_SECONDS)
            elif not (failure.start_another and spawn.start_daemon()):
                break
    yield from _watch_in_process(cwd, nested)


def _watch_in_process(cwd: bytes, nested: bool) -> Iterator[bytes]:
    from proofrund.checks.watching import watch
    from proofrund.log_format import LOG_FORMAT

    lines: queue.Queue[bytes] = queue.Queue(maxsize=1)
    is_read = True

    def emit(line: bytes) -> None:
        if not is_read:
            raise SystemExit  # ends only the watching thread
        lines.put(line)

    with closing(OpenWorktrees(LOG_FORMAT, live=True)) as worktrees:
        worker = threading.Thread(target=watch, args=(cwd, os.environ, worktrees, emit, nested), daemon=True)
        worker.start()
        try:
            while worker.is_alive():
                with suppress(queue.Empty):
                    yield lines.get(timeout=1)
            raise SystemExit(1)
        finally:
            is_read = False
            with suppress(queue.Empty):
                lines.get_nowait()
