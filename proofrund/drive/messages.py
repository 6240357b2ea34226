"""Defines the request message of `drive`."""

from proofrund.fix.records import Terms
from proofrund.protocol import Message


class DriveTask(Message, frozen=True, kw_only=True):
    task: str
    agent: str
    """A preset's name, or a shell command."""
    verifiers: tuple[str, ...] = ()
    terms: Terms
    max_repairs: int
    agent_timeout: float
    output: bytes | None = None
    sandbox: bool = False
    dry_run: bool = False
    json: bool = False
