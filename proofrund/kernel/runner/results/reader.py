"""Reads the outcome of each test that a command ran, even if a script wraps the test runner."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.descendants import SeenProcess
from proofrund.kernel.log.records import FailedTest
from proofrund.kernel.runner.command import Command, PartialCommand
from proofrund.kernel.runner.process_reports import ProcessReports
from proofrund.kernel.runner.results.absent import AbsentRunners
from proofrund.kernel.runner.results.cargo import CargoReader
from proofrund.kernel.runner.results.failed_tests import failed_tests
from proofrund.kernel.runner.results.go import GoReader
from proofrund.kernel.runner.results.jest import JestReader
from proofrund.kernel.runner.results.lines import LineFilter
from proofrund.kernel.runner.results.nextest import NextestReader
from proofrund.kernel.runner.results.node import NodeReader
from proofrund.kernel.runner.results.outcomes import TestResults
from proofrund.kernel.runner.results.printed import printed_that_count
from proofrund.kernel.runner.results.pytest import PytestReader
from proofrund.kernel.runner.results.recorded import Recorded
from proofrund.kernel.runner.results.session import RunnerSession, add_up, forget_retried_failures
from proofrund.kernel.runner.results.sightings import Sightings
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
    `results`. The hooks write into `reports`.
    """

    def __init__(
        self,
        command: Command,
        folder: bytes,
        root: bytes,
        env: Mapping[str, str],
        reports: bytes,
        name_every_test: bool = False,
        earlier_junit: Mapping[str, str] = {},
    ) -> None:
        self.refusal: ProofRunError | None = None
        """Why the results could not be read."""
        self.obstacle: str | None = None
        """What a runner says kept it from its assertions."""
        self.junit_digests: dict[str, str] = {}
        """The JUnit files that counted. A later run of the same code takes them as `earlier_junit`."""
        self.failed_tests: list[FailedTest] = []
        self.env = dict(env)
        self._command, self._folder, self._reports = command, os.fsdecode(folder), os.fsdecode(reports)
        self._root = os.path.normpath(os.fsdecode(root))
        self._roots = sorted({self._root, os.path.realpath(self._root)} - {"/"}, key=len, reverse=True)
        self._is_wanted = command.results != "exit-code"
        self._transcript = Transcript(thorough=name_every_test)
        self._absent = AbsentRunners(self._transcript)
        self._filter = LineFilter([self._absent, *(reader(self._transcript) for reader in _READERS)])
        self._junit = None
        # These imports are lazy, to keep an ordinary run fast.
        if command.junit and self._is_wanted:
            from proofrund.kernel.runner.results.junit import JUnitFiles

            self._junit = JUnitFiles(self._folder, command.junit, earlier_junit)
        if name_every_test and self._is_wanted:
            from proofrund.kernel.runner.results.naming import naming_every_test

            self.env = naming_every_test(env, self._reports, (self._folder, self._root))
        if isinstance(command, PartialCommand) and command.only_tests:
            from proofrund.kernel.runner.results.selection import running_only

            self.env = running_only(command.only_tests, self.env, self._reports, self._roots)

    def feed(self, chunk: bytes, stream: int) -> None:
        """Reads a chunk of output. Never raises, because the check would block if its output went unread."""
        if self._is_wanted and not self.refusal:
            with self._catching_errors():
                self._filter.feed(chunk, stream)

    def results(
        self, exit_code: int, processes: Sequence[SeenProcess] = (), reported: ProcessReports | None = None
    ) -> TestResults | None:
        """Returns the results, or None if no runner was recognised or only the exit code counts.

        Unreadable results count as a failure, so that the run replaces any earlier PASS.
        """
        if not self._is_wanted:
            return None
        if not self.refusal:
            with self._catching_errors():
                return self._read(exit_code, processes, reported or ProcessReports())
        return TestResults(runners=(), unloadable=("the test results could not be read",))

    @contextmanager
    def _catching_errors(self) -> Iterator[None]:
        try:
            yield
        except ProofRunError as error:
            self.refusal = error
        except Exception as error:
            self.refusal = ProofRunError(f"cannot read the test results: {printable(repr(error))}")

    def _read(
        self, exit_code: int, processes: Sequence[SeenProcess], reported: ProcessReports
    ) -> TestResults | None:
        self._filter.close()
        recorded = Recorded(self._reports, exit_code)
        self.obstacle = recorded.obstacle
        sightings = Sightings(self._command.argv, processes, self._reports, reported.of_all("hooked under"))
        sessions = recorded.sessions + printed_that_count(self._transcript, recorded, sightings, exit_code)
        if exit_code == 0:
            search_path = "" if self._command.image else self.env.get("PATH", os.defpath)
            absent = recorded.absent | self._absent.confirmed(os.fsencode(self._folder), search_path)
            # With another runner's results beside it, the missing one may have been a first choice.
            sessions = sessions or [_without_tests(runner) for runner in absent - recorded.reported]
        if not self._transcript.thorough:
            forget_retried_failures(sessions)
        of_runners = sessions
        if self._junit:
            sessions = [_with_failures_from(sessions, self._junit.session())]
            self.junit_digests = self._junit.digests
        results = add_up(sessions, self._roots)
        if results and (results.failed_count or results.unloadable):
            # A runner's own names come before the JUnit files', since only they can select a test.
            has_names = any(session.named("failed") for session in of_runners)
            named = of_runners if has_names else sessions
            self.failed_tests = failed_tests(named, self._folder, processes, self._roots)
        return results


def _without_tests(runner: str) -> RunnerSession:
    session = RunnerSession(runner)
    session.finished = True
    return session


def _with_failures_from(sessions: list[RunnerSession], declared: RunnerSession) -> RunnerSession:
    """Returns the JUnit session, with the failures and early exits of the other sessions added.

    The JUnit files name the tests, but must not hide problems that they leave out.
    """
    declared.finished = all(session.finished for session in sessions)
    declared.unloadable = declared.unloadable or [name for session in sessions for name in session.unloadable]
    if declared.tests:
        declared.counts["failed"] = sum(session.total("failed") for session in sessions)
    return declared
