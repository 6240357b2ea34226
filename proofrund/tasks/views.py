"""Formats the task list as text."""

from collections import defaultdict
from collections.abc import Sequence

from proofrund.kernel.text import printable
from proofrund.tasks.records import Task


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
