"""The messages that ask for statuses and runs."""

from typing import Literal

from proofrund.protocol import Message


class Status(Message, frozen=True):
    strict: bool = False
    json: bool = False


class Report(Message, frozen=True):
    json: bool = False


class Why(Message, frozen=True):
    name: bytes


class Prompt(Message, frozen=True):
    format: Literal["plain", "ansi", "tmux", "json", "shell"] = "plain"


class Run(Message, frozen=True):
    name: bytes
    argv: tuple[bytes, ...] = ()
    timeout: float = 0


class RunAll(Message, frozen=True):
    only: tuple[bytes, ...] = ()
    stale: bool = False
    jobs: int = 1
    timeout: float = 0
    staged: bool = False


class StagedStatus(Message, frozen=True):
    """A job, since working out what is staged can run git's filters."""

    strict: bool = False
    json: bool = False


class Output(Message, frozen=True):
    name: bytes


class Forget(Message, frozen=True):
    name: bytes


class Init(Message, frozen=True):
    pass


class Allow(Message, frozen=True):
    pass


class Deny(Message, frozen=True):
    pass


class CheckNames(Message, frozen=True):
    """Answered with one name a line, for completion."""
