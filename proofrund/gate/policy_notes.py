"""Remembers which checks an agent's turn weakened, and which config the user then accepted."""

import msgspec

from proofrund.kernel.config.model import Config
from proofrund.kernel.host.files.notes import Notes

POLICIES = Notes(b"policies")
"""One `Policy` for each project's folder."""


class Start(msgspec.Struct):
    """A project as a turn found it."""

    head: str | None
    tree: str
    config: Config
    at: float
    own_files: str | None = None
    """Only for a project that the agent was not in. It counts once this digest changes."""


class Policy(msgspec.Struct):
    """What outlives a turn: the checks that were weakened, or the config that the user then accepted."""

    folder: bytes = b""
    held: Config | None = None
    accepted: Start | None = None
