"""Logs that a check turned STALE, once per transition and not once per edit."""

import time
from contextlib import suppress

from proofrund.checks.overview import CheckStatus, Overview, overview
from proofrund.checks.status import Cause, Status
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.records import WentStale
from proofrund.kernel.worktree import Worktree

_IDLE_SHARE = 1 / 2000
"""The largest fraction of time to spend on looking for changes of context, which wake nobody."""
_MAX_PAUSE_SECONDS = 60


class Transitions:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._stale_since: dict[tuple[str, str], str | None] = {}
        """By project and check: the id of its last run, or None if it was not stale when last seen."""
        self._look_at = 0.0

    def record(self, has_changed: bool = True) -> None:
        """Logs the checks that have turned STALE since the last call.

        Errors are ignored here, since the next request hits the same ones and reports them.
        """
        with suppress(ProofRunError, OSError):
            self._worktree.log.fold_spool()
        if has_changed:
            self._look_at = 0.0
        if self._worktree.running:  # a check may be halfway through regenerating a file
            return
        if time.monotonic() < self._look_at:
            return
        started = time.thread_time()
        for path in self._worktree.known_projects():
            with suppress(ProofRunError, OSError):
                self._record(overview(self._worktree.project(path), sweep=False))
        if not has_changed:
            pause = (time.thread_time() - started) / _IDLE_SHARE
            self._look_at = time.monotonic() + min(pause, _MAX_PAUSE_SECONDS)

    def _record(self, found: Overview) -> None:
        project, log = found.project.name, self._worktree.log
        stale_since = {(project, check.name): _stale_since(check) for check in found.checks}
        with log.evidence() as (history, _):
            for key, run in stale_since.items():
                if run and history.went_stale(run):
                    self._stale_since.setdefault(key, run)  # an earlier daemon already logged it
        turned = [
            WentStale(project=project, check=check, receipt=run, fingerprint=found.fingerprint)
            for (_, check), run in stale_since.items()
            if run and run != self._stale_since.get((project, check))
        ]
        if turned:
            log.append(*turned, may_start_over=False)
        self._stale_since |= stale_since


def _stale_since(check: CheckStatus) -> str | None:
    """Returns the id of the check's last run, if the check has turned STALE since.

    A disturbed run was STALE from the start, so that is not a transition.
    """
    turned = check.standing.status is Status.STALE and check.standing.cause is not Cause.DISTURBED
    return check.last_run.id if turned and check.last_run else None
