"""Defines the messages that ask for statuses, runs and config changes."""

from typing import Literal

from proofrund.protocol import Message


class Status(Message, frozen=True):
    strict: bool = False
    json: bool = False


class StatusOfAll(Message, frozen=True):
    """Asks for the state of every worktree of the repository."""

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
    failed: bool = False
    jobs: int = 1


class RunAll(Message, frozen=True):
    only: tuple[bytes, ...] = ()
    stale: bool = False
    jobs: int = 1
    timeout: float = 0
    staged: bool = False
    unattended: bool = False
    """Whether a program asks, not the user. The config must then be allowed, and `staged` is ignored."""


class StagedStatus(Message, frozen=True):
    """Asks for the status of the staged code. It is a job, since reading that code can run git's filters."""

    strict: bool = False
    json: bool = False


class Output(Message, frozen=True):
    name: bytes


class Forget(Message, frozen=True):
    name: bytes


class Init(Message, frozen=True):
    container: bool = False


class Allow(Message, frozen=True):
    pass


class Deny(Message, frozen=True):
    pass


class CheckNames(Message, frozen=True):
    """Asks for the checks' names, one per line, for shell completion."""
