"""Reads the JUnit XML files that a run wrote."""

import glob
import os
import stat
from collections.abc import Mapping, Sequence
from hashlib import sha256
from xml.parsers import expat

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.runner.results.session import Outcome, RunnerSession, outcome_of, worst
from proofrund.kernel.text import printable, storable

MAX_BYTES = 64 << 20
"""The limit for all of a run's files together. The ids of their tests have the same limit."""
MAX_TESTS = 500_000
MAX_DEPTH = 100

_MARKS: dict[str, Outcome] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
_NOT_RUN = ("notrun", "skipped", "disabled", "ignored")


class JUnitFiles:
    """Reads the matching files that a run created or changed. Create it before the command starts.

    `earlier` holds the digests of those that a run of the same code left. They count while unchanged.
    """

    def __init__(self, folder: str, patterns: Sequence[str], earlier: Mapping[str, str]) -> None:
        self._folder, self._patterns, self._earlier = os.path.realpath(folder), patterns, earlier
        self._before = self._stamps()
        self.digests: dict[str, str] = {}
        """The SHA-256 of each file that counted, by its path from the folder."""

    def session(self) -> RunnerSession:
        session = RunnerSession("junit")
        session.finished = True
        stamps = self._stamps()
        written = {path for path, stamp in stamps.items() if stamp != self._before.get(path)}
        paths = [path for path in sorted(stamps) if path in written or self._name(path) in self._earlier]
        if sum(stamps[path][0] for path in paths) > MAX_BYTES:
            raise ProofRunError(f"the JUnit files hold more than {MAX_BYTES >> 20} MiB")
        documents, digests = _Documents(session), {}
        for path in paths:
            try:
                with open(path, "rb") as file:
                    data = file.read(MAX_BYTES)
                name, digest = self._name(path), sha256(data).hexdigest()
                if path in written or self._earlier[name] == digest:
                    documents.read(data)
                    digests[name] = digest
            except (OSError, ValueError, LookupError, expat.ExpatError) as error:
                raise ProofRunError(f"cannot read {printable(path)} as JUnit XML: {error}") from None
        self.digests = digests
        return session

    def _name(self, path: str) -> str:
        return storable(os.path.relpath(path, self._folder))

    def _stamps(self) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        for pattern in self._patterns:
            for name in glob.iglob(pattern, root_dir=self._folder, recursive=True, include_hidden=True):
                path = os.path.realpath(os.path.join(self._folder, name))
                if os.path.exists(path) and stat.S_ISREG((status := os.stat(path)).st_mode):
                    stamps[path] = status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        return stamps


class _Documents:
    """Parses JUnit files into one session."""

    def __init__(self, session: RunnerSession) -> None:
        self._session = session
        self._suites: list[str] = []
        self._case: str | None = None
        self._outcome: Outcome = "passed"
        self._is_unloadable = False
        self._depth = self._characters = 0

    @property
    def _suite(self) -> str:
        return self._suites[-1] if self._suites else ""

    def read(self, data: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._refuse_declaration
        parser.Parse(data, True)

    def _refuse_declaration(self, *_: object) -> None:
        raise ValueError("it declares an entity or an attribute, which could expand without bound")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
        if tag == "testsuite":
            self._suites.append(attributes.get("name", ""))
        elif tag == "testcase":
            self._end_case()  # a nested testcase must not hide the outer one's failure
            owner = attributes.get("classname", self._suite)
            self._case = "::".join(filter(None, [owner, attributes.get("name", "")]))
            if file := attributes.get("file"):
                line = attributes.get("line", "")
                self._session.places[self._case] = (
                    file,
                    int(line) if line.isdecimal() and len(line) < 10 else 0,
                )
            status = attributes.get("status", "")
            self._outcome = outcome_of(skipped=status in _NOT_RUN, failed="fail" in status)
            self._is_unloadable = False
        elif tag in _MARKS and self._case is not None:
            self._outcome = worst(self._outcome, _MARKS[tag])
            self._is_unloadable |= attributes.get("message") == "collection failure"
        elif _MARKS.get(tag) == "failed":  # the suite's own setup
            self._session.tests.append((self._within_limits(self._suite), "failed"))

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if tag == "testsuite":
            self._suites.pop()
        elif tag == "testcase":
            self._end_case()

    def _end_case(self) -> None:
        if self._case is None:
            return
        name, self._case = self._within_limits(self._case), None
        if self._is_unloadable:
            self._session.unloadable.append(name)
        else:
            self._session.tests.append((name, self._outcome))

    def _within_limits(self, name: str) -> str:
        """Returns the test id, or raises if there are too many ids or they are too long in total.

        Each id repeats its suite's name, so ids can add up to far more than the file.
        """
        self._characters += len(name)
        if self._characters > MAX_BYTES:
            raise ValueError(f"the ids of the run's tests hold more than {MAX_BYTES >> 20} MiB")
        if len(self._session.tests) + len(self._session.unloadable) >= MAX_TESTS:
            raise ValueError(f"the run has more than {MAX_TESTS:,} tests")
        return name
