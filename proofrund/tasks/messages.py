"""The messages that ask for changes to the task list, or for the list."""

from proofrund.protocol import Message


class TaskAdd(Message, frozen=True):
    titles: tuple[str, ...]
    parent: int | None = None


class TaskDone(Message, frozen=True):
    number: int
    checks: tuple[bytes, ...] = ()
    files: tuple[bytes, ...] = ()
    words: tuple[bytes, ...] = ()
    """Each a check or a path."""
    fix: bool = False


class TaskSkip(Message, frozen=True):
    number: int
    reason: str


class TaskList(Message, frozen=True):
    json: bool = False
