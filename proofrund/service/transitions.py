"""Recording that a receipt turned STALE: once a transition, never once an edit."""

from contextlib import suppress

from proofrund.core.errors import ProofRunError
from proofrund.core.records import WentStale
from proofrund.core.status import Cause, Status
from proofrund.service.overview import Overview, overview
from proofrund.service.worktree import Worktree


class Transitions:
    def __init__(self, worktree: Worktree) -> None:
        self._worktree = worktree
        self._stale_since: dict[tuple[str, str], str | None] = {}
        """For each check that is known to be stale, the last run it had by then."""

    def record(self) -> None:
        """Failures are left for the next question to meet and report."""
        with suppress(ProofRunError, OSError):
            self._worktree.ledger.fold_spool()
        if self._worktree.running:  # a check may be halfway through regenerating a file
            return
        for path in self._worktree.known_projects():
            with suppress(ProofRunError, OSError):
                if entries := self._find(overview(self._worktree.project(path))):
                    self._worktree.ledger.append(*entries, may_start_over=False)

    def _find(self, found: Overview) -> list[WentStale]:
        entries = []
        project = found.project.name
        with self._worktree.ledger.evidence() as (history, _):
            for check in found.checks:
                status, receipt, cause, _ = check.standing
                key = project, check.name
                latest = history.latest(project).get(check.name)
                if status is not Status.STALE or cause is Cause.DISTURBED or not receipt or not latest:
                    self._stale_since[key] = None
                    continue
                if key not in self._stale_since and history.went_stale_since_its_run(*key):
                    self._stale_since[key] = latest.id  # a daemon before this one saw it
                if self._stale_since.get(key) != latest.id:
                    self._stale_since[key] = latest.id
                    entries.append(
                        WentStale(
                            project=project,
                            check=check.name,
                            receipt=receipt.id,
                            fingerprint=found.fingerprint,
                        )
                    )
        return entries
