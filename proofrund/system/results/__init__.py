"""Reads what a command's tests did, one by one, whatever wraps the runner."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from proofrund.core.errors import ProofRunError
from proofrund.core.results import TestResults
from proofrund.core.text import printable
from proofrund.system.results.cargo import CargoReader
from proofrund.system.results.go import GoReader
from proofrund.system.results.jest import JestReader
from proofrund.system.results.lines import LineSieve
from proofrund.system.results.node import NodeReader
from proofrund.system.results.pytest import PytestReader, forget_mended_failures
from proofrund.system.results.session import Session, add_up
from proofrund.system.results.transcript import Transcript
from proofrund.system.results.unittest import UnittestReader
from proofrund.system.results.vitest import VitestReader

_READERS = (PytestReader, UnittestReader, NodeReader, JestReader, VitestReader, GoReader, CargoReader)


class ResultReader:
    """Make one before the command starts, run it with `env`, feed it the output, then ask for results.

    Unless `thorough`, it only listens. `folder` is absolute or relative to `root`. Results that cannot be
    read raise, or with `unreadable_fails` count as a failure, so that a receipt replaces any earlier PASS.
    """

    def __init__(
        self,
        folder: bytes,
        root: bytes,
        env: Mapping[str, str],
        junit: Sequence[str] = (),
        thorough: bool = False,
        exchange: bytes | None = None,
        unreadable_fails: bool = False,
    ) -> None:
        self.refusal: ProofRunError | None = None
        """Why the results could not be read."""
        self._unreadable_fails = unreadable_fails
        self.env = dict(env)
        self._root = os.path.normpath(os.fsdecode(root))
        self._folder = os.path.join(self._root, os.fsdecode(folder))
        self._began_ns = time.time_ns()
        self._transcript = Transcript(thorough)
        self._sieve = LineSieve([reader(self._transcript) for reader in _READERS])
        self._exchange = os.fsdecode(exchange) if thorough and exchange else None
        self._junit = None
        # An ordinary run does not pay for these imports.
        if junit:
            from proofrund.system.results.junit import JUnitFiles

            self._junit = JUnitFiles(self._folder, junit)
        if thorough:
            from proofrund.system.results.exchange import (
                install_cargo_stand_in,
                install_hooks,
                naming_environment,
            )

            self.env = naming_environment(env)
            if self._exchange:
                self.env |= install_hooks(self._exchange, env, keep_reporters=bool(junit))
                if any(os.path.exists(f"{top}/Cargo.toml") for top in (self._folder, self._root)):
                    self.env |= install_cargo_stand_in(self._exchange, env)

    def feed(self, chunk: bytes, stream: int) -> None:
        """It never raises: the check would block on output that nobody carries away."""
        if not self.refusal:
            with self._noting_refusal():
                self._sieve.feed(chunk, stream)

    def results(self) -> TestResults | None:
        """None if no runner was recognised. Ask once the command has ended."""
        return self._results

    @cached_property
    def _results(self) -> TestResults | None:
        if not self.refusal:
            with self._noting_refusal():
                return self._read()
        assert self.refusal
        if not self._unreadable_fails:
            raise self.refusal
        return TestResults(runners=(), unloadable=("the test results could not be read",))

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        try:
            yield
        except ProofRunError as error:
            self.refusal = error
        except Exception as error:
            self.refusal = ProofRunError(f"cannot read the test results: {printable(repr(error))}")

    def _read(self) -> TestResults | None:
        self._sieve.close()
        sessions = self._transcript.sessions
        if self._exchange:
            from proofrund.system.results.exchange import with_recorded

            sessions = with_recorded(self._exchange, sessions)
        sessions = [session for session in sessions if not session.nested]
        if not self._transcript.thorough:
            forget_mended_failures(sessions, self._folder, self._root, self._began_ns)
        if self._junit:
            sessions = [_with_trouble_from(sessions, self._junit.session())]
        roots = {self._root, os.path.realpath(self._root)} - {"/"}
        return add_up(sessions, sorted(roots, key=len, reverse=True))


def _with_trouble_from(sessions: list[Session], declared: Session) -> Session:
    """The declared files name the tests, but cannot hide what went wrong outside them."""
    declared.finished = all(session.finished for session in sessions)
    declared.unloadable = declared.unloadable or [name for session in sessions for name in session.unloadable]
    if declared.tests:
        declared.counts["failed"] = sum(len(s.named("failed")) + s.unnamed("failed") for s in sessions)
    return declared
