"""Running a command on the code with some files replaced, many times over, in scratch copies."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, LifoQueue, SimpleQueue
from typing import NamedTuple, Self, TypeVar

from proofrund.core.tree import EXECUTABLE, FILE, Lookup, Node
from proofrund.service import batches
from proofrund.service.canary.dbt import guard
from proofrund.service.canary.stage import Stage
from proofrund.service.copies import archive_of
from proofrund.service.observation import Observed, Recipe
from proofrund.service.worktree import Project
from proofrund.system.files import contents
from proofrund.system.process import Caller

HANG_FACTOR, HANG_MARGIN_SECONDS = 5, 3

Item = TypeVar("Item")
Result = TypeVar("Result")
Meter = Callable[[str, int, int], None]
"""Given what is being run, how many are done, and of how many."""


class BudgetEndedError(Exception):
    """The run was not started, or was cut short, and says nothing."""


class Limits(NamedTuple):
    jobs: int = 1
    budget: float | None = None
    """Seconds, for all runs together."""
    sandbox: bool = False


class Run(NamedTuple):
    """Its files are there until its `with` block ends. Paths are from the worktree's root."""

    seen: Observed
    root: bytes

    def path(self, file: bytes) -> bytes:
        return os.path.join(self.root, file)

    def read(self, file: bytes) -> bytes | None:
        with suppress(OSError):
            return contents(self.path(file))
        return None


class Rig:
    """Every run starts from `tree`, the project's dependencies and `files`, which git may ignore."""

    def __init__(
        self,
        project: Project,
        recipe: Recipe,
        tree: Node,
        caller: Caller,
        limits: Limits,
        files: Sequence[bytes] = (),
        meter: Meter = lambda *_: None,
    ) -> None:
        self.project, self.recipe, self.tree, self.jobs = project, recipe, tree, limits.jobs
        self._meter = meter
        self._caller = caller
        self._deadline = time.monotonic() + (limits.budget or float("inf"))
        self._hang_seconds: float | None = None
        self._worker = threading.local()
        self._closing = ExitStack()
        self._sandbox = limits.sandbox
        self.hold(files)

    def hold(self, files: Sequence[bytes]) -> None:
        """Between runs, names `files` anew."""
        self._closing.close()
        self._idle: LifoQueue[Stage] = LifoQueue()
        for _ in range(self.jobs):
            self._idle.put(stage := Stage(self.project, self.tree, files, self._sandbox, self._caller.env))
            self._closing.callback(stage.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @contextmanager
    def control(
        self,
        argv: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        added: Mapping[bytes, bytes] | None = None,
    ) -> Iterator[Run]:
        """A run with nothing broken. Later runs count as hung after a multiple of the slowest control."""
        with self._run(added or {}, argv, env, self.recipe.timeout) as run:
            allowed = HANG_FACTOR * run.seen.duration_ms / 1000 + HANG_MARGIN_SECONDS
            self._hang_seconds = max(self._hang_seconds or 0, allowed)
            yield run

    @contextmanager
    def run(
        self,
        replaced: Mapping[bytes, bytes],
        argv: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        thorough: bool = True,
    ) -> Iterator[Run]:
        """The check's command, or `argv`, in the check's folder. `env` adds to the check's variables."""
        timeout = min(filter(None, (self._hang_seconds, self.recipe.timeout)), default=None)
        with self._run(replaced, argv, env, timeout, thorough) as run:
            yield run

    def text_of(self, path: str) -> str:
        """Of a file of the unbroken code, from the check's folder."""
        file = os.path.normpath(os.path.join(self.recipe.folder, os.fsencode(path)))
        return os.fsdecode(file_in(self.project, self.tree, file))

    def mind_the_budget(self) -> None:
        if time.monotonic() >= self._deadline:
            raise BudgetEndedError

    def each(
        self, items: Sequence[Item], work: Callable[[Item], Result], phase: str = "attempt"
    ) -> list[Result | None]:
        """Starts them in order, `jobs` at a time. None stands for those that the budget left undone."""
        results: list[Result | None] = [None] * len(items)
        waiting: SimpleQueue[int] = SimpleQueue()
        for index in range(len(items)):
            waiting.put(index)
        done, counting, failed = 0, threading.Lock(), threading.Event()

        def serve(_: str, caller: Caller) -> bool:
            nonlocal done
            self._worker.caller = caller
            try:
                while not failed.is_set():
                    index = waiting.get_nowait()
                    results[index] = work(items[index])
                    with counting:
                        self._meter(phase, done := done + 1, len(items))
            except (Empty, BudgetEndedError):
                pass
            except BaseException:
                failed.set()
                raise
            return True

        self._meter(phase, 0, len(items))
        workers = [str(number) for number in range(min(self.jobs, len(items)))]
        try:
            batches.run_each(workers, self.jobs, self._caller, serve)
        finally:
            self._meter(phase, len(items), len(items))
        return results

    @contextmanager
    def _run(
        self,
        replaced: Mapping[bytes, bytes],
        argv: Sequence[str] | None,
        env: Mapping[str, str] | None,
        timeout: float | None,
        thorough: bool = True,
    ) -> Iterator[Run]:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise BudgetEndedError
        recipe = self.recipe._replace(
            argv=tuple(argv or self.recipe.argv),
            env={**self.recipe.env, **(env or {}), **guard.TRIPWIRE},
            timeout=min(timeout or left, left),
        )
        caller: Caller = getattr(self._worker, "caller", self._caller)
        stage = self._idle.get()
        try:
            root = stage.set(replaced)
            with caller.unheard() as quiet:
                seen = stage.run(recipe, quiet, thorough)
            guard.refuse_if_tripped(seen.output)
            if seen.failure == "timeout" and recipe.timeout == left:
                raise BudgetEndedError
            yield Run(seen, root)
        finally:
            self._idle.put(stage)


def file_in(project: Project, tree: Node, path: bytes) -> bytes:
    """Empty unless it is a regular file."""
    leaf = Lookup(tree).leaf(path)
    return archive_of(project).read(path, leaf) if leaf and leaf[:1] in (FILE, EXECUTABLE) else b""
