"""Defines the messages that change or show the task list."""

from proofrund.protocol import Message


class TaskAdd(Message, frozen=True):
    titles: tuple[str, ...]
    parent: int | None = None


class TaskDone(Message, frozen=True):
    number: int
    checks: tuple[bytes, ...] = ()
    files: tuple[bytes, ...] = ()
    words: tuple[bytes, ...] = ()
    """Positional arguments. Each is a check's name or a path."""
    fix: bool = False


class TaskSkip(Message, frozen=True):
    number: int
    reason: str


class TaskList(Message, frozen=True):
    json: bool = False
