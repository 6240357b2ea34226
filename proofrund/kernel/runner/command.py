"""Describes a command, whether a config declares it, a user types it or a fix records it."""

import re
import shlex
from collections.abc import Sequence

import msgspec

from proofrund.kernel.config.model import Results
from proofrund.kernel.log.records import FailedTest, invocation_digest
from proofrund.kernel.text import storable

_SHELLS = ("sh", "bash", "dash", "zsh")


class Command(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is run, and which of the files that it writes are read afterwards."""

    argv: tuple[str, ...]
    folder: str
    """The working folder, relative to the worktree's root."""
    env: dict[str, str] = {}
    """The variables that it sets, on top of those that it inherits."""
    junit: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()
    results: Results = "tests"
    cannot_tell: tuple[int, ...] = ()
    each: tuple[str, ...] = ()
    """Lists the items. If it is set, `argv` runs once for each of them."""
    skip: dict[str, str] = {}
    image: str = ""
    """The container image that it runs in, if any."""
    setup: tuple[str, ...] = ()

    @property
    def line(self) -> str:
        """Returns the command as a user would type it in a shell."""
        match self.argv:
            case ["sh" | "bash", "-c", script, *_]:
                return script
        return shlex.join(self.argv)

    @property
    def words(self) -> tuple[str, ...]:
        """Returns the words of all that it runs."""
        return *self.argv, *self.each, *self.setup

    @property
    def invocation(self) -> str:
        """Returns the digest that identifies this command in records."""
        # No variable's name holds "=", so this cannot be mistaken for one.
        judged: dict[str, str] = {} if self.results == "tests" else {"=results": self.results}
        lists = {"=cannot_tell": self.cannot_tell, "=each": self.each, "=skip": sorted(self.skip)}
        lists |= {"=image": (self.image, *self.setup) if self.image else ()}
        judged |= {name: msgspec.json.encode(values).decode() for name, values in lists.items() if values}
        return invocation_digest(self.argv, storable(self.folder), self.env | judged)


class PartialCommand(Command, frozen=True):
    """A declared command with added arguments, or held to some of its tests."""

    only_tests: tuple[FailedTest, ...] = ()

    @property
    def invocation(self) -> str:
        """Differs from that of any command that a config can declare, even one with the same words."""
        return invocation_digest(self.argv, storable(self.folder), self.env | {"=partial": self.results})


class Need(msgspec.Struct, frozen=True, omit_defaults=True):
    """A declared check that must pass before another command runs."""

    check: str
    command: Command
    timeout: float | None = None


def script_at(argv: Sequence[str]) -> int | None:
    """Returns the place of a shell's `-c` script, or None for another program or a shell given a file."""
    if argv[0].rpartition("/")[2] not in _SHELLS:
        return None
    for at in range(1, len(argv) - 1):
        if re.fullmatch(r"-[a-z]*c[a-z]*", argv[at]):
            return at + 1
        if not argv[at].startswith("-") and not re.fullmatch(r"-[a-z]*o", argv[at - 1]):
            break
    return None
