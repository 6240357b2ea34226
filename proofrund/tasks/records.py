"""Tasks: promises that only evidence can close, and that reopen when it changes."""

from collections import defaultdict
from collections.abc import Callable
from enum import StrEnum
from typing import Literal, NamedTuple

import msgspec

from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.format import Retained


class Proof(msgspec.Struct, frozen=True):
    kind: Literal["check", "fix", "file"]
    name: str
    """A check's name, a fix's id, or a path from the root."""
    digest: str
    """Of the check's invocation, the fix's tree, or the file."""


class TaskAdded(BaseEntry, frozen=True, kw_only=True, tag="task added"):
    """A task's number is its place among the project's, so two writers cannot pick the same one."""

    project: str
    nonce: str
    title: str
    parent: int | None = None


class TaskClosed(BaseEntry, frozen=True, kw_only=True, tag="task closed"):
    """Done if it has proofs; else skipped."""

    project: str
    task: int
    proofs: tuple[Proof, ...] = ()
    reason: str | None = None


TaskEntry = TaskAdded | TaskClosed


class TaskState(StrEnum):
    OPEN = "OPEN"
    REOPENED = "REOPENED"
    DONE = "DONE"
    SKIPPED = "SKIPPED"


class Task(msgspec.Struct, frozen=True):
    id: int
    title: str
    parent: int | None
    state: TaskState
    note: str

    @property
    def is_open(self) -> bool:
        return self.state in (TaskState.OPEN, TaskState.REOPENED)


class TaskBook(NamedTuple):
    """One project's entries."""

    added: list[TaskAdded]
    closed: dict[int, TaskClosed]

    def add(self, entry: TaskEntry) -> None:
        if isinstance(entry, TaskClosed):
            self.closed[entry.task] = entry
            return
        self.added.append(entry)
        if entry.parent:
            self.closed.pop(entry.parent, None)

    def tasks(self, lapse: Callable[[Proof], str | None]) -> list[Task]:
        """`lapse` says how a proof has ceased to hold, if it has."""
        parts: dict[int | None, list[Task]] = {}
        found = []
        for number, added in reversed(list(enumerate(self.added, 1))):  # parts come after their whole
            state, note = _state(self.closed.get(number), parts.get(number, []), lapse)
            task = Task(number, added.title, added.parent, state, note)
            found.append(task)
            parts.setdefault(added.parent, []).append(task)
        return found[::-1]


class Tasks:
    """The tasks in a log."""

    def __init__(self) -> None:
        self.by_project: defaultdict[str, TaskBook] = defaultdict(lambda: TaskBook([], {}))
        self._entries: list[TaskEntry] = []

    def add(self, entry: BaseEntry) -> None:
        if isinstance(entry, TaskEntry):
            self._entries.append(entry)
            self.by_project[entry.project].add(entry)

    def entries(self) -> list[TaskEntry]:
        return self._entries

    def retain(self, retained: Retained) -> None:
        """Tasks refer to no stored data."""


def _state(
    closed: TaskClosed | None, parts: list[Task], lapse: Callable[[Proof], str | None]
) -> tuple[TaskState, str]:
    if parts:
        states = {part.state for part in parts}
        state = next(state for state in TaskState if state in states)
        return state, f"{sum(not part.is_open for part in parts)} of {len(parts)} parts closed"
    if not closed:
        return TaskState.OPEN, ""
    if not closed.proofs:
        return TaskState.SKIPPED, closed.reason or ""
    if lapsed := next(filter(None, map(lapse, closed.proofs)), None):
        return TaskState.REOPENED, lapsed
    return TaskState.DONE, ", ".join(f"{proof.kind} {proof.name}" for proof in closed.proofs)
