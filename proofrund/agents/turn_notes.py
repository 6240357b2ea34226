"""Defines what the hooks remember between the events of one agent session."""

import os

import msgspec

from proofrund.agents.hook_events import HookEvent
from proofrund.gate.policy_notes import Start


class Turn(msgspec.Struct):
    """The current turn of a session."""

    starts: dict[bytes, Start] = {}
    """Each project's state when the turn began, by folder."""
    blocks: int = 0
    told: list[str] = []
    """The keys of the failing checks for which it was blocked."""
    blocked_text: str = ""
    """The turn's text up to the last block, for a host that sends it again before the next reply."""
    lacks_own_start: bool = False
    """True for a worker whose start the host did not report, so that its parent's stands in."""
    has_ended: bool = False
    reply: str = ""
    """The agent's closing reply, for a host that sends it in a separate event."""


def note_name(host: str, event: HookEvent, worker: str = "") -> bytes:
    name = f"{host} {event.session_id or event.conversation_id}"
    return os.fsencode(f"{name} worker {worker}" if worker else name)
