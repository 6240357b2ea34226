"""What the hooks remember between the events of one agent's session."""

import msgspec

from proofrund.gate.policy_notes import Start


class Turn(msgspec.Struct):
    """A session's present turn."""

    starts: dict[bytes, Start] = {}
    """By the project's folder."""
    blocks: int = 0
    has_ended: bool = False
    reply: str = ""
    """For a host that gives it in an event of its own."""
