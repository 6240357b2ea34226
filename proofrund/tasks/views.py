"""Formats the task list and a recheck as text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from proofrund.kernel.text import printable
from proofrund.tasks.records import DoneTask, Task

if TYPE_CHECKING:
    from proofrund.tasks.recheck import Rechecked


def tasks_text(tasks: Sequence[Task]) -> str:
    parts: defaultdict[int | None, list[Task]] = defaultdict(list)
    for task in tasks:
        parts[task.parent].append(task)
    lines, waiting = [], [(task, 0) for task in reversed(parts[None])]
    while waiting:
        task, depth = waiting.pop()
        note = f" ({task.note})" if task.note else ""
        lines.append(f"{task.id:<4}{task.state:<10}{'  ' * depth}{printable(task.title + note)}\n")
        waiting += [(part, depth + 1) for part in reversed(parts[task.id])]
    return "".join(lines) or "no tasks\n"


def recheck_text(tasks: Sequence["Rechecked"]) -> str:
    lines = []
    for task in tasks:
        lines.append(f"{task.id:<4}{task.state:<13}{printable(task.title)}\n")
        lines += [f"    {printable(note)}\n" for note in task.notes]
    return "".join(lines) or "no task is done, so there is nothing to recheck\n"


def probes_text(tasks: Sequence[DoneTask]) -> str:
    probes = [(task.id, measure.probe) for task in tasks for measure in task.measures]
    lines = (f"{number:<4}would run {probe} in {probe.folder or '.'}" for number, probe in probes)
    return "".join(printable(line) + "\n" for line in lines) or "no command would run\n"
