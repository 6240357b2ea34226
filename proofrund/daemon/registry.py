"""Keeps the worktrees that the daemon serves, and runs the background work of each.

That work is recording status changes, rerunning checks automatically, and sweeping now and then for changes
that the feed missed. A worktree is dropped when it has been idle for an hour, loses its `.git` or fails.
"""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from proofrund.checks.auto_runner import AutoRunner
from proofrund.checks.transitions import Transitions
from proofrund.daemon.threads import in_thread, wait_for_wakeup
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.wakeup_pipe import WakeupPipe
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project, Worktree, find_root, nearest_git
from proofrund.log_format import LOG_FORMAT
from proofrund.protocol import WorktreeReport

IDLE_SECONDS = 3600
_TICK_SECONDS = 5
_SETTLE_SECONDS = 0.02
_FIRST_RERUN_SECONDS = 0.3
_AUDIT_SECONDS = 60
_AUDIT_SHARE = 1 / 2000
"""The largest fraction of time that an idle worktree may spend on sweeps."""

logger = logging.getLogger(__name__)


class ServedWorktree:
    def __init__(self, root: bytes) -> None:
        self.changed = WakeupPipe()
        self.worth_rerunning = WakeupPipe()
        self.worktree = Worktree(root, LOG_FORMAT, live=True, on_change=self._on_change)
        self.auto = AutoRunner(self.worktree)
        self.last_used = time.monotonic()

    def _on_change(self) -> None:
        self.changed.wake()
        if self.auto.is_active:
            self.worth_rerunning.wake()

    def is_in_use(self) -> bool:
        was_used_recently = time.monotonic() - self.last_used < IDLE_SECONDS
        return bool(was_used_recently or self.worktree.running or self.auto.is_active)

    def audit(self) -> None:
        """Sweeps for changes that the feed missed, and saves what each tracker knows."""
        for tracker in self.worktree.trackers():
            with suppress(ProofRunError, OSError):  # the next request hits the same error and reports it
                tracker.audit()
                tracker.save()

    def close(self) -> None:
        with self.logging_failures():
            self.worktree.close()

    @contextmanager
    def logging_failures(self) -> Iterator[None]:
        """Logs and swallows any exception, so that one worktree's failure does not affect the others."""
        try:
            yield
        except Exception:
            logger.exception("dropping %s", storable(self.worktree.root))

    def report(self) -> WorktreeReport:
        feed = next((tracker.feed for tracker in self.worktree.trackers()), None)
        running = [run.check for run in self.worktree.running]
        return WorktreeReport(
            storable(self.worktree.root), feed.name if feed else "none", feed.reason if feed else "", running
        )


class Registry:
    log_format = LOG_FORMAT

    def __init__(self) -> None:
        self._served: dict[bytes, ServedWorktree] = {}
        self._new: list[ServedWorktree] = []
        self._lock = threading.Lock()
        self._arrived = WakeupPipe()
        self._may_rerun = True

    def __len__(self) -> int:
        return len(self._served)

    def project(self, cwd: bytes) -> Project:
        """Returns the project for a folder. It blocks, so call it from a worker thread."""
        return self._find(cwd).worktree.project(cwd)

    def __call__(self, cwd: bytes) -> Worktree:
        return self._find(cwd).worktree

    def allowed(self, cwd: bytes, env: dict[bytes, bytes]) -> None:
        """Passes a newly allowed config's environment to the worktree's automatic reruns."""
        served = self._find(cwd)
        served.auto.allowed(served.worktree.project(cwd), env)
        served.worth_rerunning.wake()

    def stop_reruns(self) -> None:
        self._may_rerun = False

    def _find(self, cwd: bytes) -> ServedWorktree:
        nearest = nearest_git(cwd)
        root = nearest if nearest in self._served else find_root(cwd)
        with self._lock:
            if not (served := self._served.get(root)):
                served = self._served[root] = ServedWorktree(root)
                self._new.append(served)
                self._arrived.wake()
            served.last_used = time.monotonic()
            return served

    def _drop(self, served: ServedWorktree, even_in_use: bool) -> bool:
        """Removes the worktree from the registry unless it must stay. Returns whether it was removed.

        It holds the lock, so that no request gets a worktree that has just been found idle.
        """
        with self._lock:
            if served.is_in_use() and not even_in_use:
                return False
            if self._served.get(served.worktree.root) is served:
                del self._served[served.worktree.root]
            return True

    def reports(self) -> list[WorktreeReport]:
        return [served.report() for served in list(self._served.values())]

    def close(self) -> None:
        for served in list(self._served.values()):
            served.close()

    async def maintain_all(self) -> None:
        """Starts the background work of each worktree as it is added. Never returns."""
        async with anyio.create_task_group() as tasks:
            while True:
                await wait_for_wakeup(self._arrived)
                while self._new:
                    tasks.start_soon(self._maintain, self._new.pop())

    async def _maintain(self, served: ServedWorktree) -> None:
        with served.logging_failures():
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._rerun, served)
                await self._follow(served)
                tasks.cancel_scope.cancel()
        self._drop(served, even_in_use=True)
        await in_thread(served.close)

    async def _follow(self, served: ServedWorktree) -> None:
        """Records status changes and runs audits, until the worktree is idle or gone."""
        transitions = Transitions(served.worktree)
        audit_due = time.monotonic() + _AUDIT_SECONDS
        dot_git = served.worktree.root + b"/.git"
        while await in_thread(os.path.lexists, dot_git) and not self._drop(served, even_in_use=False):
            if has_changed := await wait_for_wakeup(served.changed, _TICK_SECONDS):
                await anyio.sleep(_SETTLE_SECONDS)  # let requests and watchers go first
            await in_thread(transitions.record, has_changed)
            if (started := time.monotonic()) >= audit_due:
                await in_thread(served.audit)
                audit_due = started + max(_AUDIT_SECONDS, (time.monotonic() - started) / _AUDIT_SHARE)

    async def _rerun(self, served: ServedWorktree) -> None:
        wait = _FIRST_RERUN_SECONDS
        while True:
            await wait_for_wakeup(served.worth_rerunning, min(wait, _TICK_SECONDS))
            wait = await in_thread(served.auto.step) if self._may_rerun else _TICK_SECONDS
