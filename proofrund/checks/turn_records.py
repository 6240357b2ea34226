"""Defines the log entry for an agent's turn that ended unproven, and tells whether it still applies.

A host without a terminal shows no message from a hook, so the status has to show it.
"""

from collections.abc import Sequence
from datetime import datetime

from proofrund.checks.status import Standing, Status
from proofrund.kernel.log.entry import BaseEntry, Fingerprint
from proofrund.kernel.log.format import Retained


class TurnEnded(BaseEntry, frozen=True, kw_only=True, tag="turn ended"):
    project: str
    host: str
    fingerprint: Fingerprint
    ended_at: datetime
    unproven: tuple[str, ...] = ()
    """What was not proved. It is empty for a proven ending, which is recorded only after an unproven one."""


class TurnEndings:
    """Keeps each project's last recorded ending."""

    def __init__(self) -> None:
        self._latest: dict[str, TurnEnded] = {}

    def add(self, entry: BaseEntry) -> None:
        if isinstance(entry, TurnEnded):
            self._latest[entry.project] = entry

    def entries(self) -> list[TurnEnded]:
        return list(self._latest.values())

    def retain(self, retained: Retained) -> None:
        """Does nothing, because endings refer to no stored data."""

    def unproven_tree(self, project: str) -> str | None:
        """Returns the digest of the files on which the last turn ended, if it ended unproven."""
        ended = self._latest.get(project)
        return ended.fingerprint.tree if ended and ended.unproven else None

    def unproven(self, project: str, tree: str, gating: Sequence[Standing]) -> TurnEnded | None:
        """Returns an unproven ending on these files, unless later runs have made every gating check PASS."""
        ended = self._latest.get(project)
        if not ended or not ended.unproven or ended.fingerprint.tree != tree:
            return None
        ran_since = any(each.receipt and each.receipt.finished_at > ended.ended_at for each in gating)
        return None if ran_since and all(each.status is Status.PASS for each in gating) else ended
