"""Remembers which checks an agent's turn weakened, and which config the user then accepted."""

import msgspec

from proofrund.kernel.config.model import Config
from proofrund.kernel.host.files.notes import Notes

POLICIES = Notes(b"policies")
"""One `Policy` for each project's folder."""


class CheckAtStart(msgspec.Struct):
    subject: str
    last_test_names: str | None
    """The digest of the test names of its last run, for when there is no run on exactly that code."""


class Start(msgspec.Struct):
    """A project's state at the start of an agent's turn."""

    head: str | None
    tree: str
    config: Config
    at: float
    own_files: str | None = None
    """A digest of the project's own files, set only if the agent was not in the project.

    The turn must satisfy such a project only once this digest changes.
    """
    checks: dict[str, CheckAtStart] = {}


class Policy(msgspec.Struct):
    """The state kept between turns: the checks that were weakened, or the config that the user accepted."""

    folder: bytes = b""
    held: Config | None = None
    accepted: Start | None = None
