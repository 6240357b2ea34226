"""The messages that a client sends. None of them carries a result."""

from typing import Literal

import msgspec

from proofrund.core.fix.records import Terms


class _Command(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    pass


class Status(_Command, frozen=True):
    strict: bool = False
    json: bool = False


class Report(_Command, frozen=True):
    json: bool = False


class Why(_Command, frozen=True):
    name: bytes


class Prompt(_Command, frozen=True):
    format: Literal["plain", "ansi", "tmux", "json", "shell"] = "plain"


class Watch(_Command, frozen=True):
    """Answered with a frame for each change, until the client leaves."""


class Attach(_Command, frozen=True):
    """A shell has made its FIFOs."""


class Allowed(_Command, frozen=True):
    """The user has allowed a config. The request's environment holds the secrets that are not on disk."""


class Run(_Command, frozen=True):
    name: bytes
    argv: tuple[bytes, ...] = ()
    timeout: float = 0


class RunAll(_Command, frozen=True):
    only: tuple[bytes, ...] = ()
    stale: bool = False
    jobs: int = 1
    timeout: float = 0
    staged: bool = False


class StagedStatus(_Command, frozen=True):
    """A job, since working out what is staged can run git's filters."""

    strict: bool = False
    json: bool = False


class Gate(_Command, frozen=True):
    base: str | None = None
    verifiers: tuple[str, ...] = ()
    must_contain: tuple[tuple[bytes, bytes], ...] = ()
    fresh: bool = False
    jobs: int = 1
    timeout: float = 0
    json: bool = False


class TaskAdd(_Command, frozen=True):
    titles: tuple[str, ...]
    parent: int | None = None


class TaskDone(_Command, frozen=True):
    number: int
    checks: tuple[bytes, ...] = ()
    files: tuple[bytes, ...] = ()
    words: tuple[bytes, ...] = ()
    """Each a check or a path."""
    fix: bool = False


class TaskSkip(_Command, frozen=True):
    number: int
    reason: str


class TaskList(_Command, frozen=True):
    json: bool = False


class Canary(_Command, frozen=True):
    name: bytes
    base: str | None = None
    data: tuple[bytes, ...] = ()
    budget: float = 0
    min_caught: float = 0
    jobs: int = 1
    json: bool = False


class Hook(_Command, frozen=True):
    host: str
    event: bytes


class HookWithRuns(_Command, frozen=True):
    host: str
    event: bytes


class FixInit(_Command, frozen=True):
    repro: str
    suites: tuple[str, ...]
    terms: Terms
    base: str | None = None
    no_shell: bool = False
    dry_run: bool = False


class FixCheck(_Command, frozen=True):
    reruns: int = 3
    no_revert: bool = False
    waiver: str | None = None
    canary: bool = False
    timeout: float = 0
    sandbox: bool = False
    dry_run: bool = False
    json: bool = False


class FixDrive(_Command, frozen=True):
    bug: str
    agent: str
    repro: str
    suites: tuple[str, ...]
    terms: Terms
    max_repairs: int
    agent_timeout: float
    output: bytes | None = None
    sandbox: bool = False
    json: bool = False


class FixStatus(_Command, frozen=True):
    json: bool = False


class Describe(_Command, frozen=True):
    """Answered with a `DaemonReport` in JSON."""


class Stop(_Command, frozen=True):
    pass


Question = Status | Report | Why | Prompt | Hook
FixJob = FixInit | FixCheck | FixDrive | FixStatus
TaskJob = TaskAdd | TaskDone | TaskSkip | TaskList
Job = Run | RunAll | StagedStatus | Gate | Canary | HookWithRuns | FixJob | TaskJob
"""Needs the caller's standard streams."""
Command = Question | Job | Watch | Attach | Allowed | Describe | Stop


class Greeting(msgspec.Struct, frozen=True):
    """The part of a request that every version can read."""

    version: str


class Request(Greeting, frozen=True):
    command: Command
    cwd: bytes
    env: dict[bytes, bytes]
    umask: int
    stdout_is_terminal: bool
    stderr_is_terminal: bool


class WorktreeReport(msgspec.Struct, frozen=True):
    path: str
    feed: str
    feed_reason: str
    running: list[str]


class DaemonReport(msgspec.Struct, frozen=True):
    pid: int
    version: str
    socket: str
    worktrees: list[WorktreeReport]
