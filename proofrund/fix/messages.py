"""Defines the request message of each `fix` command."""

import msgspec

from proofrund.fix.records import Terms
from proofrund.protocol import Message


class ScenarioFile(msgspec.Struct, frozen=True):
    path: bytes
    text: bytes


class FixInit(Message, frozen=True):
    repro: str
    suites: tuple[str, ...]
    terms: Terms
    base: str | None = None
    no_shell: bool = False
    dry_run: bool = False
    scenario: ScenarioFile | None = None
    """Takes the place of `repro`."""


class FixCheck(Message, frozen=True):
    reruns: int = 3
    no_revert: bool = False
    waiver: str | None = None
    narrow_waiver: str | None = None
    canary: bool = False
    timeout: float = 0
    sandbox: bool = False
    dry_run: bool = False
    json: bool = False


class Assignment(Message, frozen=True, kw_only=True):
    """What every drive is told: who works, and within which bounds."""

    agent: str
    """A preset's name, or a shell command."""
    terms: Terms
    max_repairs: int
    agent_timeout: float
    output: bytes | None = None
    sandbox: bool = False
    dry_run: bool = False
    """Only prints the commands. The exit code is 0 if every program is there."""
    json: bool = False

    @property
    def text(self) -> str:
        """The bug report or the task."""
        raise NotImplementedError


class FixDrive(Assignment, frozen=True, kw_only=True):
    bug: str
    repro: str | None = None
    """None if the tests that the agent adds are the repro."""
    scenario: ScenarioFile | None = None
    suites: tuple[str, ...]

    @property
    def text(self) -> str:
        return self.bug


class FixStatus(Message, frozen=True):
    json: bool = False


class FixList(Message, frozen=True):
    pass


class FixClose(Message, frozen=True):
    pass


class FixExport(Message, frozen=True):
    folder: bytes


class FixValidate(Message, frozen=True):
    evidence: bytes
    keys: tuple[bytes, ...]


class FixApply(Message, frozen=True):
    yes: bool
    shown: str | None = None
    """The id of the patch that the user agreed to. Any other is refused."""


class FixDeliver(Message, frozen=True):
    branch: str | None
    pr: bool
    remote: bytes
    yes: bool
    shown: str | None = None
    """As for `FixApply`."""
