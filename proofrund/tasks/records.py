"""Defines the log entries of tasks, and derives each task's state from them.

A task is DONE while its proofs hold, and REOPENED when one no longer does. A task that was split takes its
state from its parts: the first `TaskState` that any part has.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.format import Retained


class Proof(msgspec.Struct, frozen=True):
    """One piece of evidence that closed a task."""

    kind: Literal["check", "fix", "file"]
    name: str
    """A check's name, a fix's id, or a path from the root."""
    digest: str
    """The digest of the check's invocation, the fix's tree, or the file."""


class TaskAdded(BaseEntry, frozen=True, kw_only=True, tag="task added"):
    """Records a new task.

    Its number is its position among the project's tasks, so two writers cannot pick the same number.
    """

    project: str
    nonce: str
    title: str
    parent: int | None = None

    def placed_after(self, earlier: Sequence[BaseEntry]) -> Self:
        return replace(self, parent=self.parent and self.parent + _count(earlier, self.project))


class TaskClosed(BaseEntry, frozen=True, kw_only=True, tag="task closed"):
    """Records that a task was done or, if there are no proofs, skipped."""

    project: str
    task: int
    proofs: tuple[Proof, ...] = ()
    reason: str | None = None

    def placed_after(self, earlier: Sequence[BaseEntry]) -> Self:
        return replace(self, task=self.task + _count(earlier, self.project))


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
    """The task entries of one project."""

    added: list[TaskAdded]
    closed: dict[int, TaskClosed]

    def add(self, entry: TaskEntry) -> None:
        if isinstance(entry, TaskClosed):
            self.closed[entry.task] = entry
            return
        self.added.append(entry)
        if entry.parent:
            self.closed.pop(entry.parent, None)

    def tasks(self, why_invalid: Callable[[Proof], str | None]) -> list[Task]:
        """Returns every task with its current state. `why_invalid` returns None for a proof that holds."""
        parts: dict[int | None, list[Task]] = {}
        found = []
        for number, added in reversed(list(enumerate(self.added, 1))):  # parts before their parent
            state, note = _state(self.closed.get(number), parts.get(number, []), why_invalid)
            task = Task(number, added.title, added.parent, state, note)
            found.append(task)
            parts.setdefault(added.parent, []).append(task)
        return found[::-1]


class Tasks:
    """Indexes the task entries in a log by project."""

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
        """Does nothing, because tasks refer to no stored data."""


def _count(entries: Sequence[BaseEntry], project: str) -> int:
    return sum(isinstance(entry, TaskAdded) and entry.project == project for entry in entries)


def _state(
    closed: TaskClosed | None, parts: list[Task], why_invalid: Callable[[Proof], str | None]
) -> tuple[TaskState, str]:
    """Returns a task's state and the note to show beside it."""
    if parts:
        states = {part.state for part in parts}
        state = next(state for state in TaskState if state in states)
        return state, f"{sum(not part.is_open for part in parts)} of {len(parts)} parts closed"
    if not closed:
        return TaskState.OPEN, ""
    if not closed.proofs:
        return TaskState.SKIPPED, closed.reason or ""
    if reason := next(filter(None, map(why_invalid, closed.proofs)), None):
        return TaskState.REOPENED, reason
    return TaskState.DONE, ", ".join(f"{proof.kind} {proof.name}" for proof in closed.proofs)
