"""Records in the log how an agent's turn ended."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from proofrund.checks.overview import Overview
from proofrund.checks.status import Status
from proofrund.checks.turn_records import TurnEnded
from proofrund.kernel.errors import ProofRunError


def record_ending(now: Overview, host: str, unproven: Sequence[str]) -> None:
    """Records an unproven ending, or a proven one that follows it. Small talk settles nothing."""
    if not unproven and not (now.unproven_turn and now.state is Status.PASS):
        return
    entry = TurnEnded(
        project=now.project.name,
        host=host,
        fingerprint=now.fingerprint,
        ended_at=datetime.now(UTC),
        unproven=tuple(unproven),
    )
    with suppress(ProofRunError, OSError):  # the hook's own message still tells the user
        now.project.worktree.log.append(entry, may_start_over=False)
        now.project.worktree.on_change()
