"""Runs a command many times in scratch copies, each time with some files replaced."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, LifoQueue, SimpleQueue
from typing import NamedTuple, Self, TypeVar

from msgspec.structs import replace

from proofrund.canary.broken_files import with_dependencies, write_broken
from proofrund.canary.mutation.cargo_builds import cargo_builds_kept
from proofrund.kernel.fingerprint.tree import EXECUTABLE, FILE, Lookup, Node
from proofrund.kernel.host.files import contents
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command, Need
from proofrund.kernel.runner.needs import run_after_needs
from proofrund.kernel.runner.parallel import run_each
from proofrund.kernel.runner.run import ObservedRun, environment_of, run_command
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.worktree import Project

HANG_FACTOR, HANG_MARGIN_SECONDS = 5, 3

Item = TypeVar("Item")
Result = TypeVar("Result")
Meter = Callable[[str, int, int], None]
"""A progress callback. It takes the phase's name, the number of items done, and the total."""


class BudgetEndedError(Exception):
    """The time budget ended before a run started or finished, so that run has no result."""


class Limits(NamedTuple):
    jobs: int = 1
    budget: float | None = None
    """Seconds, for all runs together."""
    sandbox: bool = False
    timeout: float | None = None
    """Seconds, for one run."""


class CommandGuard(NamedTuple):
    """Keeps a command from doing harm outside the scratch copy. Its functions raise to refuse a run."""

    env: Mapping[str, str]
    refuse_command: Callable[[Sequence[str], Callable[[str], str]], None]
    """Takes the command's words, and a function that reads a file of the code."""
    refuse_output: Callable[[bytes], None]


class MutantRun(NamedTuple):
    """A finished run and its scratch copy, whose files last until the `with` block ends.

    Paths are relative to the worktree's root.
    """

    seen: ObservedRun
    root: bytes

    def path(self, file: bytes) -> bytes:
        return os.path.join(self.root, file)

    def read(self, file: bytes) -> bytes | None:
        with suppress(OSError):
            return contents(self.path(file))
        return None


class MutantRunner:
    """Runs a check's command in a pool of scratch copies, within a time budget.

    Every run starts from `tree`, the project's dependencies, and `files`, which git may ignore.
    The check's `needs` run before its own command, on the broken files.
    """

    def __init__(
        self,
        project: Project,
        command: Command,
        tree: Node,
        caller: Caller,
        limits: Limits,
        guard: CommandGuard,
        files: Sequence[bytes] = (),
        meter: Meter = lambda *_: None,
        needs: Sequence[Need] = (),
    ) -> None:
        self._needs = needs
        self.project, self.command, self.tree, self.jobs = project, command, tree, limits.jobs
        self.env = environment_of(command, caller)
        self._guard, self._timeout = guard, limits.timeout
        self._crates = [os.path.dirname(path) for path, _ in tree.walk() if path.endswith(b"Cargo.toml")]
        self._meter = meter
        self._caller = caller
        self._deadline = time.monotonic() + (limits.budget or float("inf"))
        self._hang_seconds: float | None = None
        self._worker = threading.local()
        self._closing = ExitStack()
        self._sandbox = limits.sandbox
        self.set_files(files)

    def set_files(self, files: Sequence[bytes]) -> None:
        """Replaces `files` and makes new scratch copies that hold them. Call it only between runs."""
        self._closing.close()
        self._idle: LifoQueue[ResettableCopy] = LifoQueue()
        project = with_dependencies(self.project, self.tree, files)
        for _ in range(self.jobs):
            copy = ResettableCopy(project, archive_of(project), self._sandbox, self._caller.env)
            self._idle.put(self._closing.enter_context(copy))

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
    ) -> Iterator[MutantRun]:
        """Runs the command with nothing broken.

        Later runs count as hung after a multiple of the slowest control's duration.
        """
        with self._run(added or {}, argv, env, None, report_uses=True) as run:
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
    ) -> Iterator[MutantRun]:
        """Runs the check's command, or `argv`, in the check's folder with some files replaced.

        `env` adds to the check's variables.
        """
        with self._run(replaced, argv, env, self._hang_seconds, thorough) as run:
            yield run

    def text_of(self, path: str) -> str:
        """Returns the text of a file in the unbroken code. `path` is relative to the check's folder."""
        file = os.path.normpath(os.fsencode(os.path.join(self.command.folder, path)))
        return os.fsdecode(file_in(self.project, self.tree, file))

    def refuse_if_unsafe(self) -> None:
        for command in (*(need.command for need in self._needs), self.command):
            self._guard.refuse_command(command.argv, self.text_of)

    def require_budget(self) -> None:
        if time.monotonic() >= self._deadline:
            raise BudgetEndedError

    def each(
        self, items: Sequence[Item], work: Callable[[Item], Result], phase: str = "attempt"
    ) -> list[Result | None]:
        """Calls `work` on each item in order, `jobs` at a time, and returns the results.

        The result is None for an item that did not finish within the budget.
        """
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
            run_each(workers, self.jobs, self._caller, serve)
        finally:
            self._meter(phase, len(items), len(items))
        return results

    @contextmanager
    def _run(
        self,
        replaced: Mapping[bytes, bytes],
        argv: Sequence[str] | None,
        env: Mapping[str, str] | None,
        hang_seconds: float | None,
        thorough: bool = True,
        report_uses: bool = False,
    ) -> Iterator[MutantRun]:
        self.require_budget()
        own = replace(
            self.command, argv=tuple(argv or self.command.argv), env={**self.command.env, **(env or {})}
        )
        caller: Caller = getattr(self._worker, "caller", self._caller)
        copy = self._idle.get()
        try:
            with cargo_builds_kept(copy.opened, self._crates):
                site = copy.holding(self.tree, afresh=True)
            for file, content in replaced.items():
                write_broken(site.path, file, content)

            def run(command: Command, own_timeout: float | None, name_every_test: bool) -> ObservedRun:
                if (left := self._deadline - time.monotonic()) <= 0:
                    raise BudgetEndedError
                timeout = min(filter(None, (hang_seconds, own_timeout, left)))
                guarded = replace(command, env={**command.env, **self._guard.env}, artifacts=())
                with caller.silenced() as quiet:
                    seen = run_command(
                        guarded, site, quiet, timeout, name_every_test, report_uses=report_uses
                    )
                self._guard.refuse_output(seen.output)
                if seen.failure == "timeout" and timeout == left:
                    raise BudgetEndedError
                return seen

            seen = run_after_needs(
                () if argv else self._needs,
                lambda need: run(need.command, need.timeout, False),
                lambda: run(own, self._timeout, thorough),
            )
            yield MutantRun(seen, site.path)
        finally:
            self._idle.put(copy)


def file_in(project: Project, tree: Node, path: bytes) -> bytes:
    """Returns the content of `path` in `tree`, or empty bytes if it is not a regular file."""
    leaf = Lookup(tree).leaf(path)
    return archive_of(project).read(path, leaf) if leaf and leaf[:1] in (FILE, EXECUTABLE) else b""
