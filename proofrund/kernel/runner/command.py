"""The one description of a command, whether a config declares it, a user types it or a fix records it."""

import shlex

import msgspec

from proofrund.kernel.log.records import invocation_digest
from proofrund.kernel.text import storable


class Command(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is run, and which of the files that it writes are read afterwards."""

    argv: tuple[str, ...]
    folder: str
    """From the worktree's root."""
    env: dict[str, str] = {}
    """The variables that it sets, on top of those that it inherits."""
    junit: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        """As it would be typed."""
        match self.argv:
            case ["sh" | "bash", "-c", script, *_]:
                return script
        return shlex.join(self.argv)

    @property
    def invocation(self) -> str:
        """The digest by which records tell this command from any other."""
        return invocation_digest(self.argv, storable(self.folder), self.env)
