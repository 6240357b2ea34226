"""The worktrees that the daemon keeps, and the upkeep of each."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio

from proofrund.checks.auto_runner import AutoRunner
from proofrund.checks.transitions import Transitions
from proofrund.daemon.threads import in_thread, rung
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
"""The most of its time that an idle worktree may spend on sweeps."""

logger = logging.getLogger(__name__)


class ServedWorktree:
    def __init__(self, root: bytes) -> None:
        self.changed = WakeupPipe()
        self.worth_rerunning = WakeupPipe()
        self.worktree = Worktree(root, LOG_FORMAT, live=True, on_change=self._ring)
        self.auto = AutoRunner(self.worktree)
        self.last_used = time.monotonic()

    def _ring(self) -> None:
        self.changed.ring()
        if self.auto.is_active:
            self.worth_rerunning.ring()

    def is_in_use(self) -> bool:
        was_asked_lately = time.monotonic() - self.last_used < IDLE_SECONDS
        return bool(was_asked_lately or self.worktree.running or self.auto.is_active)

    def audit(self) -> None:
        for tracker in self.worktree.trackers():
            with suppress(ProofRunError, OSError):  # the next question meets it, and reports it
                tracker.audit()
                tracker.save()

    def close(self) -> None:
        with self.sparing_the_others():
            self.worktree.close()

    @contextmanager
    def sparing_the_others(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            logger.exception("dropping %s", storable(self.worktree.root))

    def report(self) -> WorktreeReport:
        feed = next((tracker.feed for tracker in self.worktree.trackers()), None)
        running = [check for _, check, _ in list(self.worktree.running.values())]
        return WorktreeReport(
            storable(self.worktree.root), feed.name if feed else "none", feed.reason if feed else "", running
        )


class Registry:
    log_format = LOG_FORMAT

    def __init__(self) -> None:
        self._kept: dict[bytes, ServedWorktree] = {}
        self._new: list[ServedWorktree] = []
        self._lock = threading.Lock()
        self._arrived = WakeupPipe()
        self._may_rerun = True

    def __len__(self) -> int:
        return len(self._kept)

    def project(self, cwd: bytes) -> Project:
        """Blocks, so it is for worker threads."""
        return self._find(cwd).worktree.project(cwd)

    def __call__(self, cwd: bytes) -> Worktree:
        return self._find(cwd).worktree

    def allowed(self, cwd: bytes, env: dict[bytes, bytes]) -> None:
        kept = self._find(cwd)
        kept.auto.allowed(kept.worktree.project(cwd), env)
        kept.worth_rerunning.ring()

    def stop_reruns(self) -> None:
        self._may_rerun = False

    def _find(self, cwd: bytes) -> ServedWorktree:
        nearest = nearest_git(cwd)
        root = nearest if nearest in self._kept else find_root(cwd)
        with self._lock:
            if not (kept := self._kept.get(root)):
                kept = self._kept[root] = ServedWorktree(root)
                self._new.append(kept)
                self._arrived.ring()
            kept.last_used = time.monotonic()
            return kept

    def _let_go(self, kept: ServedWorktree, even_in_use: bool) -> bool:
        """Under the lock, so that no request is handed a worktree that has been found idle."""
        with self._lock:
            if kept.is_in_use() and not even_in_use:
                return False
            if self._kept.get(kept.worktree.root) is kept:
                del self._kept[kept.worktree.root]
            return True

    def reports(self) -> list[WorktreeReport]:
        return [kept.report() for kept in list(self._kept.values())]

    def close(self) -> None:
        for kept in list(self._kept.values()):
            kept.close()

    async def keep_all(self) -> None:
        async with anyio.create_task_group() as keepers:
            while True:
                await rung(self._arrived)
                while self._new:
                    keepers.start_soon(self._keep, self._new.pop())

    async def _keep(self, kept: ServedWorktree) -> None:
        with kept.sparing_the_others():
            async with anyio.create_task_group() as chores:
                chores.start_soon(self._rerun, kept)
                await self._follow(kept)
                chores.cancel_scope.cancel()
        self._let_go(kept, even_in_use=True)
        await in_thread(kept.close)

    async def _follow(self, kept: ServedWorktree) -> None:
        transitions = Transitions(kept.worktree)
        audit_due = time.monotonic() + _AUDIT_SECONDS
        dot_git = kept.worktree.root + b"/.git"
        while await in_thread(os.path.lexists, dot_git) and not self._let_go(kept, even_in_use=False):
            if await rung(kept.changed, _TICK_SECONDS):
                await anyio.sleep(_SETTLE_SECONDS)  # whoever asked, or is watching, goes first
            await in_thread(transitions.record)
            if (started := time.monotonic()) >= audit_due:
                await in_thread(kept.audit)
                audit_due = started + max(_AUDIT_SECONDS, (time.monotonic() - started) / _AUDIT_SHARE)

    async def _rerun(self, kept: ServedWorktree) -> None:
        wait = _FIRST_RERUN_SECONDS
        while True:
            await rung(kept.worth_rerunning, min(wait, _TICK_SECONDS))
            wait = await in_thread(kept.auto.step) if self._may_rerun else _TICK_SECONDS
