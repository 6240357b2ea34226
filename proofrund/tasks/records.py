"""Defines the log entries of tasks, and derives each task's state from them.

A task is DONE while its proofs hold, and REOPENED when one no longer does. A task that was split takes its
state from its parts: the first `TaskState` that any part has. Its measures need commands to be run, so they
count as the last `task recheck` found them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Self

import msgspec
from msgspec.structs import replace

from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.format import Retained
from proofrund.kernel.text import counted

MeasureKind = Literal["scope", "value"]
REDACTED = "[REDACTED]"
_SHOWN_LENGTH = 200


class Proof(msgspec.Struct, frozen=True):
    """One piece of evidence that closed a task."""

    kind: Literal["check", "fix", "file"]
    name: str
    """A check's name, a fix's id, or a path from the root."""
    digest: str
    """The digest of the check's invocation, the fix's tree, or the file."""


class Probe(msgspec.Struct, frozen=True, omit_defaults=True):
    """A command that lists places, one a line, or prints a value."""

    kind: MeasureKind
    command: str
    folder: str = ""
    """The working folder, relative to the worktree's root."""
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 60.0

    def __str__(self) -> str:
        return f"{self.kind} `{self.command}`"


class Measure(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a probe printed when its task was done."""

    probe: Probe
    items: tuple[str, ...] = ()
    """The places, or the one value."""
    hidden: tuple[str, ...] = ()
    """The keyed digests of the items that hold a secret."""
    key: str = ""
    """Identifies the key of those digests."""

    def __str__(self) -> str:
        if self.probe.kind == "scope":
            return f"scope of {counted(len(self.items) + len(self.hidden), 'place')}"
        return f"value {shortened(self.items[0]) if self.items else REDACTED}"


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
    """Records that a task was done or, if there is no evidence, skipped."""

    project: str
    task: int
    proofs: tuple[Proof, ...] = ()
    reason: str | None = None
    measures: tuple[Measure, ...] = ()
    nonce: str | None = None
    """Set if there are measures, so that a recheck of them does not count for a later closing."""

    @property
    def is_done(self) -> bool:
        return bool(self.proofs or self.measures)

    def placed_after(self, earlier: Sequence[BaseEntry]) -> Self:
        return replace(self, task=self.task + _count(earlier, self.project))


class TaskRechecked(BaseEntry, frozen=True, kw_only=True, tag="task rechecked"):
    """Records that a task's measures no longer hold, or hold again."""

    project: str
    task: int
    closing: str
    """The nonce of the entry that closed it."""
    reopened: str | None = None

    def placed_after(self, earlier: Sequence[BaseEntry]) -> Self:
        return replace(self, task=self.task + _count(earlier, self.project))


TaskEntry = TaskAdded | TaskClosed | TaskRechecked


class DoneTask(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A task with the evidence that closed it, which may no longer hold."""

    id: int
    title: str
    proofs: tuple[Proof, ...] = ()
    measures: tuple[Measure, ...] = ()

    def __post_init__(self) -> None:
        if not (self.proofs or self.measures):
            raise ValueError(f"task {self.id} has no evidence")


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
    reopened: dict[str, str | None]
    """Why a closing's measures no longer hold, by its nonce."""

    def add(self, entry: TaskEntry) -> None:
        if isinstance(entry, TaskRechecked):
            self.reopened[entry.closing] = entry.reopened
            return
        if isinstance(entry, TaskClosed):
            self.closed[entry.task] = entry
            return
        self.added.append(entry)
        if entry.parent:
            self.closed.pop(entry.parent, None)

    def why_reopened(self, number: int) -> str | None:
        """Returns why the last recheck reopened the task, if it did."""
        closed = self.closed.get(number)
        return self.reopened.get(closed.nonce) if closed and closed.nonce else None

    def done_parts(self, number: int) -> list[int]:
        """Returns the done tasks among a task and its parts, however deep."""
        family = {number}
        for part, added in enumerate(self.added, 1):  # a part comes after its parent
            if added.parent in family:
                family.add(part)
        return [task.id for task in self.done() if task.id in family]

    def done(self) -> list[DoneTask]:
        return [
            DoneTask(number, added.title, closed.proofs, closed.measures)
            for number, added in enumerate(self.added, 1)
            if (closed := self.closed.get(number)) and closed.is_done
        ]

    def tasks(self, why_invalid: Callable[[Proof], str | None]) -> list[Task]:
        """Returns every task with its current state. `why_invalid` returns None for a proof that holds."""
        parts: dict[int | None, list[Task]] = {}
        found = []
        for number, added in reversed(list(enumerate(self.added, 1))):  # parts before their parent
            state, note = _state(
                self.closed.get(number), parts.get(number, []), why_invalid, self.why_reopened(number)
            )
            task = Task(number, added.title, added.parent, state, note)
            found.append(task)
            parts.setdefault(added.parent, []).append(task)
        return found[::-1]


class Tasks:
    """Indexes the task entries in a log by project."""

    def __init__(self) -> None:
        self.by_project: defaultdict[str, TaskBook] = defaultdict(lambda: TaskBook([], {}, {}))
        self._entries: list[TaskEntry] = []

    def add(self, entry: BaseEntry) -> None:
        if isinstance(entry, TaskEntry):
            self._entries.append(entry)
            self.by_project[entry.project].add(entry)

    def entries(self) -> list[TaskEntry]:
        return self._entries

    def retain(self, retained: Retained) -> None:
        """Does nothing, because tasks refer to no stored data."""


def shortened(item: str) -> str:
    return item if len(item) <= _SHOWN_LENGTH else item[:_SHOWN_LENGTH] + "..."


def _count(entries: Sequence[BaseEntry], project: str) -> int:
    return sum(isinstance(entry, TaskAdded) and entry.project == project for entry in entries)


def _state(
    closed: TaskClosed | None,
    parts: list[Task],
    why_invalid: Callable[[Proof], str | None],
    reopened: str | None,
) -> tuple[TaskState, str]:
    """Returns a task's state and the note to show beside it."""
    if parts:
        states = {part.state for part in parts}
        state = next(state for state in TaskState if state in states)
        return state, f"{sum(not part.is_open for part in parts)} of {len(parts)} parts closed"
    if not closed:
        return TaskState.OPEN, ""
    if not closed.is_done:
        return TaskState.SKIPPED, closed.reason or ""
    if reason := next(filter(None, map(why_invalid, closed.proofs)), reopened):
        return TaskState.REOPENED, reason
    proofs = [f"{proof.kind} {proof.name}" for proof in closed.proofs]
    return TaskState.DONE, ", ".join([*proofs, *map(str, closed.measures)])
