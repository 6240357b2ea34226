"""Chooses checks among named scripts: those of npm, Deno, Composer, make, just and Task."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from proofrund.kernel.config.detection.detected import Kind
from proofrund.kernel.config.detection.folder import Folder
from proofrund.kernel.config.detection.side_effects import why_no_check
from proofrund.kernel.sources.scripts import simple_commands

_NAMES: dict[Kind, tuple[str, ...]] = {
    "build": ("build",),
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "tsc"),
    "lint": ("lint", "lint:check", "lint-check", "lint:ci"),
    "test": (
        *("test", "tests", "test:ci", "test-ci", "test:run", "test:unit", "test-unit", "unit-test"),
        *("unittest", "unit", "test:node", "test:coverage", "test:cov", "spec"),
    ),
}
_STARTS_TASKS = (
    r"npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|composer|task|just|g?make|\$[({]MAKE[)}]"
)


class Task(NamedTuple):
    script: str
    needs: tuple[str, ...] = ()


class Chosen(NamedTuple):
    name: str
    script: str
    """Its text, with that of the tasks that it starts."""
    reached: list[str]


def chosen_tasks(
    folder: Folder, runner: str, tasks: Mapping[str, Task], more: Mapping[Kind, tuple[str, ...]] | None = None
) -> dict[Kind, Chosen]:
    """Returns the first task of each kind that neither edits nor watches. Those that CI runs come first."""
    chosen: dict[Kind, Chosen] = {}
    for kind, usual in _NAMES.items():
        names = [name for name in (*usual, *(more or {}).get(kind, ())) if name in tasks]
        # CI often splits `test` into parts, and one part must not stand for the whole.
        names.sort(key=lambda name: name != kind and not folder.ci_runs(runner, name))
        for name in (_as_ci_runs_it(folder, runner, tasks, each) for each in names):
            reached = _reached(tasks, name)
            script = "\n".join(tasks[each].script for each in reached)
            if why := why_no_check(script, folder):
                folder.leave_out(f"{runner} {'run ' * (runner in ('npm', 'bun'))}{name}", why)
            else:
                chosen[kind] = Chosen(name, script, reached)
                break
    return chosen


def is_run_by_ci(folder: Folder, runner: str, tasks: Mapping[str, Task], name: str) -> bool:
    """True if CI runs this task, or one that starts it."""
    return any(name in _reached(tasks, each) for each in tasks if folder.ci_runs(runner, each))


def _as_ci_runs_it(folder: Folder, runner: str, tasks: Mapping[str, Task], name: str) -> str:
    """Returns the script that this one only starts, if CI calls it directly and so skips `pre` and `post`."""
    match tasks[name].script.split():
        case [program, "run", inner] if program == runner and inner in tasks:
            if folder.ci_runs(runner, inner) and not folder.ci_runs(runner, name):
                return inner
    return name


def _reached(tasks: Mapping[str, Task], name: str) -> list[str]:
    reached = [name]
    for each in reached:
        globs = [*tasks[each].needs, *_started_by(tasks[each].script)]
        reached += [
            other for other in tasks if other not in reached and any(fnmatchcase(other, g) for g in globs)
        ]
    return reached


def _started_by(script: str) -> Iterable[str]:
    for _, words, _ in simple_commands(script):
        if any(re.fullmatch(_STARTS_TASKS, word.lstrip("@+-")) for word in words):
            parts = (part for word in words[1:] for part in word.split())
            yield from (re.sub(r"^p?npm:", "", part) for part in parts if part.strip("*"))
