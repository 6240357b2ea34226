"""Reads the outcome of each test that a command ran, even if a script wraps the test runner."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.descendants import SeenProcess
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.results.cargo import CargoReader
from proofrund.kernel.runner.results.early_exits import FinishedRun, note_early_exits
from proofrund.kernel.runner.results.go import GoReader
from proofrund.kernel.runner.results.jest import JestReader
from proofrund.kernel.runner.results.lines import LineFilter
from proofrund.kernel.runner.results.nextest import NextestReader
from proofrund.kernel.runner.results.node import NodeReader
from proofrund.kernel.runner.results.outcomes import TestResults
from proofrund.kernel.runner.results.pytest import PytestReader
from proofrund.kernel.runner.results.pytest_retries import forget_mended_failures
from proofrund.kernel.runner.results.session import RunnerSession, add_up
from proofrund.kernel.runner.results.transcript import Transcript
from proofrund.kernel.runner.results.unittest import UnittestReader
from proofrund.kernel.runner.results.vitest import VitestReader
from proofrund.kernel.text import printable

_READERS = (
    PytestReader,
    UnittestReader,
    NodeReader,
    JestReader,
    VitestReader,
    GoReader,
    CargoReader,
    NextestReader,
)


class ResultReader:
    """Collects the test results of one run.

    Create it before the command starts, run the command with `env`, `feed` it the output, then call
    `results`. Given an `exchange` folder, it also installs hooks there that make runners name every test.
    """

    def __init__(
        self,
        command: Command,
        folder: bytes,
        root: bytes,
        env: Mapping[str, str],
        reports: bytes,
        name_every_test: bool = False,
    ) -> None:
        argv, junit, exchange = command.argv, command.junit, reports if name_every_test else None
        self.refusal: ProofRunError | None = None
        """Why the results could not be read."""
        self.env = dict(env)
        self._argv, self._folder = argv, os.fsdecode(folder)
        self._root = os.path.normpath(os.fsdecode(root))
        self._hooks_folder = os.fsdecode(exchange) if exchange else None
        self._began_ns = time.time_ns()
        self._transcript = Transcript(thorough=bool(exchange))
        self._sieve = LineFilter([reader(self._transcript) for reader in _READERS])
        self._junit = None
        # These imports are lazy, to keep an ordinary run fast.
        if junit:
            from proofrund.kernel.runner.results.junit import JUnitFiles

            self._junit = JUnitFiles(self._folder, junit)
        if self._hooks_folder:
            from proofrund.kernel.runner.results.runner_hooks import prepare

            self.env = prepare(
                self._hooks_folder, env, (self._folder, self._root), keep_reporters=bool(junit)
            )

    def feed(self, chunk: bytes, stream: int) -> None:
        """Reads a chunk of output. Never raises, because the check would block if its output went unread."""
        if not self.refusal:
            with self._catching_errors():
                self._sieve.feed(chunk, stream)

    def results(self, exit_code: int, processes: Sequence[SeenProcess] = ()) -> TestResults | None:
        """Returns the results, or None if no runner was recognised.

        Unreadable results count as a failure, so that the run replaces any earlier PASS.
        """
        if not self.refusal:
            with self._catching_errors():
                return self._read(exit_code)
        return TestResults(runners=(), unloadable=("the test results could not be read",))

    @contextmanager
    def _catching_errors(self) -> Iterator[None]:
        try:
            yield
        except ProofRunError as error:
            self.refusal = error
        except Exception as error:
            self.refusal = ProofRunError(f"cannot read the test results: {printable(repr(error))}")

    def _read(self, exit_code: int) -> TestResults | None:
        unended = self._sieve.unended
        self._sieve.close()
        sessions = self._transcript.sessions
        if self._hooks_folder:
            from proofrund.kernel.runner.results.runner_hooks import with_recorded

            sessions = with_recorded(self._hooks_folder, sessions)
        if exit_code == 0:
            note_early_exits(
                sessions, FinishedRun(self._argv, self._folder, self.env, self._began_ns, unended)
            )
        sessions = [session for session in sessions if not (session.nested or session.is_lookalike)]
        if not self._hooks_folder:
            forget_mended_failures(sessions, self._folder, self._root, self._began_ns)
        if self._junit:
            sessions = [_with_failures_from(sessions, self._junit.session())]
        roots = {self._root, os.path.realpath(self._root)} - {"/"}
        return add_up(sessions, sorted(roots, key=len, reverse=True))


def _with_failures_from(sessions: list[RunnerSession], declared: RunnerSession) -> RunnerSession:
    """Returns the JUnit session, with the failures and early exits of the other sessions added.

    The JUnit files name the tests, but must not hide problems that they leave out.
    """
    declared.finished = all(session.finished for session in sessions)
    declared.unloadable = declared.unloadable or [name for session in sessions for name in session.unloadable]
    if declared.tests:
        declared.counts["failed"] = sum(len(s.named("failed")) + s.unnamed("failed") for s in sessions)
    return declared
