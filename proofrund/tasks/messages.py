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
    scopes: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    timeout: float = 0


class TaskSkip(Message, frozen=True):
    number: int
    reason: str


class TaskList(Message, frozen=True):
    json: bool = False
    strict: bool = False


class TaskRecheck(Message, frozen=True):
    numbers: tuple[int, ...] = ()
    file: bytes | None = None
    """A file of exported tasks, to recheck instead of the log's."""
    timeout: float = 0
    dry_run: bool = False
    json: bool = False


class TaskExport(Message, frozen=True):
    file: bytes | None = None
