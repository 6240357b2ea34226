"""Streams the status for `watch`: one line at once, and another for each change."""

import random
import threading
import time
from collections.abc import Callable, Mapping
from typing import NoReturn
from weakref import WeakKeyDictionary

import msgspec

from proofrund.checks.json_report import unknown_update, update
from proofrund.checks.nesting import overview_with_nested
from proofrund.checks.overview import Overview, explain, overview
from proofrund.checks.status import Status
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.requester import QUIET_SECONDS, Worktrees
from proofrund.kernel.worktree import Project, Worktree

TICK_SECONDS = 1
"""How often to poll for changes that raise no event: `max_age`, extra inputs, another process's receipt."""


class _CachedLine:
    """A project's latest line, computed once for all of its watchers."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.line = b""
        self.changes = -1
        self.expires = 0.0


_cached_lines: WeakKeyDictionary[Project, dict[tuple[str | None, bool], _CachedLine]] = WeakKeyDictionary()


def watch(
    cwd: bytes,
    env: Mapping[str, str],
    worktrees: Worktrees,
    emit: Callable[[bytes], None],
    nested: bool = False,
) -> NoReturn:
    """Sends status lines to `emit` until it raises. A tick with no change sends an empty line."""
    last = b""
    worktree: Worktree | None = None

    def emit_if_changed(line: bytes) -> None:
        nonlocal last
        emit(b"" if line == last else line)
        last = line

    while True:
        changes = worktree.changes.count if worktree else -1
        try:
            project = worktrees(cwd).project(cwd)
            worktree, changes = project.worktree, project.worktree.changes.count
            line = _line(
                project, changes, env, lambda: emit_if_changed(_unknown("still hashing")), not last, nested
            )
        except ConnectionError:
            raise
        except (ProofRunError, OSError) as error:
            line = _unknown(failure(error))
        emit_if_changed(line)
        if worktree:
            # The jitter keeps watchers from all waking at once, which would delay a status request.
            worktree.changes.wait(changes, TICK_SECONDS * random.uniform(0.6, 1))
        else:
            time.sleep(TICK_SECONDS)


def _line(
    project: Project,
    changes: int,
    env: Mapping[str, str],
    say_busy: Callable[[], None],
    is_first: bool,
    nested: bool,
) -> bytes:
    cached = _cached_lines.setdefault(project, {}).setdefault((env.get("PATH"), nested), _CachedLine())
    look = overview_with_nested if nested else overview
    deadline = time.monotonic() + QUIET_SECONDS

    def while_hashing(done: int, total: int) -> None:
        if done < total and time.monotonic() > deadline:  # the last line sent may be wrong by now
            say_busy()

    def line_of(found: Overview) -> bytes:
        news = update(found, [explain(project, check, env) for check in found.checks])
        if nested and found.fix and found.fix.verdict == Status.STALE.value:
            news.tree = found.fingerprint.tree
        return msgspec.json.encode(news)

    while not cached.lock.acquire(timeout=QUIET_SECONDS):
        while_hashing(*project.tracker.hashing or (0, 0))
    try:
        if is_first or cached.changes < changes or time.monotonic() >= cached.expires:
            found = look(project, while_hashing, sweep=is_first)
            line = line_of(found)
            says_pass = any(check.standing.status is Status.PASS for check in found.checks)
            if line != cached.line and says_pass and not is_first and not project.tracker.feed.exact:
                line = line_of(look(project, while_hashing))  # PASS needs a sweep on this feed
            cached.line, cached.changes, cached.expires = line, changes, time.monotonic() + TICK_SECONDS / 2
        return cached.line
    finally:
        cached.lock.release()


def _unknown(problem: str) -> bytes:
    return msgspec.json.encode(unknown_update(problem))
