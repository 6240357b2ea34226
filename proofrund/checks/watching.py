"""The stream behind `watch`: a line at once, and one for each change."""

import random
import threading
import time
from collections.abc import Callable, Mapping
from typing import NoReturn
from weakref import WeakKeyDictionary

import msgspec

from proofrund.checks.json_report import unknown_update, update
from proofrund.checks.overview import Overview, explain, overview
from proofrund.checks.status import Status
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.requester import QUIET_SECONDS, Worktrees
from proofrund.kernel.worktree import Project, Worktree

TICK_SECONDS = 1
"""How soon what raises no event shows: `max_age`, extra inputs, another process's receipt."""


class _Board:
    """A project's latest line, worked out once for all who watch it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.line = b""
        self.changes = -1
        self.expires = 0.0


_boards: WeakKeyDictionary[Project, dict[str | None, _Board]] = WeakKeyDictionary()


def watch(
    cwd: bytes, env: Mapping[str, str], worktrees: Worktrees, emit: Callable[[bytes], None]
) -> NoReturn:
    """Until `emit` raises. It is given an empty line at each tick with no news."""
    last = b""
    worktree: Worktree | None = None

    def tell(line: bytes) -> None:
        nonlocal last
        emit(b"" if line == last else line)
        last = line

    while True:
        changes = worktree.changes.count if worktree else -1
        try:
            project = worktrees(cwd).project(cwd)
            worktree, changes = project.worktree, project.worktree.changes.count
            line = _line(project, changes, env, lambda: tell(_unknown("still hashing")), is_first=not last)
        except ConnectionError:
            raise
        except (ProofRunError, OSError) as error:
            line = _unknown(failure(error))
        tell(line)
        if worktree:
            # Watchers who came together must not all wake together, or a status would queue behind them.
            worktree.changes.wait(changes, TICK_SECONDS * random.uniform(0.6, 1))
        else:
            time.sleep(TICK_SECONDS)


def _line(
    project: Project, changes: int, env: Mapping[str, str], say_busy: Callable[[], None], is_first: bool
) -> bytes:
    board = _boards.setdefault(project, {}).setdefault(env.get("PATH"), _Board())
    patience = time.monotonic() + QUIET_SECONDS

    def while_hashing(done: int, total: int) -> None:
        if done < total and time.monotonic() > patience:  # what was last said may be wrong by now
            say_busy()

    def line_of(found: Overview) -> bytes:
        return msgspec.json.encode(update(found, [explain(project, check, env) for check in found.checks]))

    while not board.lock.acquire(timeout=QUIET_SECONDS):
        while_hashing(*project.tracker.hashing or (0, 0))
    try:
        if is_first or board.changes < changes or time.monotonic() >= board.expires:
            found = overview(project, while_hashing, sweep=is_first)
            line = line_of(found)
            says_pass = any(check.standing.status is Status.PASS for check in found.checks)
            if line != board.line and says_pass and not is_first and not project.tracker.feed.exact:
                line = line_of(overview(project, while_hashing))  # events alone cannot vouch for it
            board.line, board.changes, board.expires = line, changes, time.monotonic() + TICK_SECONDS / 2
        return board.line
    finally:
        board.lock.release()


def _unknown(problem: str) -> bytes:
    return msgspec.json.encode(unknown_update(problem))
