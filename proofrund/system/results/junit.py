"""JUnit XML files that a run wrote."""

import glob
import os
import stat
from collections.abc import Sequence
from xml.parsers import expat

from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable
from proofrund.system.results.session import Outcome, Session, worst

MAX_BYTES = 64 << 20
"""For all of a run's files together."""

_MARKS: dict[str, Outcome] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
_NOT_RUN = ("notrun", "skipped", "disabled", "ignored")


class JUnitFiles:
    def __init__(self, folder: str, patterns: Sequence[str]) -> None:
        self._folder, self._patterns = folder, patterns
        self._before = self._stamps()

    def session(self) -> Session:
        session = Session("junit")
        session.finished = True
        written = {path: stamp for path, stamp in self._stamps().items() if stamp != self._before.get(path)}
        if sum(stamp[0] for stamp in written.values()) > MAX_BYTES:
            raise ProofRunError(f"the JUnit files hold more than {MAX_BYTES >> 20} MiB")
        for path in sorted(written):
            try:
                _Document(session).read(path)
            except (OSError, ValueError, LookupError, expat.ExpatError) as error:
                raise ProofRunError(f"cannot read {printable(path)} as JUnit XML: {error}") from None
        return session

    def _stamps(self) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        for pattern in self._patterns:
            for name in glob.iglob(pattern, root_dir=self._folder, recursive=True, include_hidden=True):
                path = os.path.realpath(os.path.join(self._folder, name))
                if os.path.exists(path) and stat.S_ISREG((status := os.stat(path)).st_mode):
                    stamps[path] = status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        return stamps


class _Document:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._suites: list[str] = []
        self._case: str | None = None
        self._outcome: Outcome = "passed"
        self._is_unloadable = False

    def read(self, path: str) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = self._refuse_entity
        with open(path, "rb") as file:
            parser.Parse(file.read(MAX_BYTES), True)

    def _refuse_entity(self, *_: object) -> None:
        raise ValueError("it declares an entity")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "testsuite":
            self._suites.append(attributes.get("name", ""))
        elif tag == "testcase":
            owner = attributes.get("classname", "".join(self._suites[-1:]))
            self._case = "::".join(filter(None, [owner, attributes.get("name", "")]))
            status = attributes.get("status", "")
            self._outcome = "skipped" if status in _NOT_RUN else "failed" if "fail" in status else "passed"
            self._is_unloadable = False
        elif tag in _MARKS and self._case is not None:
            self._outcome = worst(self._outcome, _MARKS[tag])
            self._is_unloadable |= attributes.get("message") == "collection failure"
        elif _MARKS.get(tag) == "failed":  # the suite's own setup
            self._session.tests.append(("".join(self._suites[-1:]), "failed"))

    def _end(self, tag: str) -> None:
        if tag == "testsuite":
            self._suites.pop()
        elif tag == "testcase" and self._case is not None:
            if self._is_unloadable:
                self._session.unloadable.append(self._case)
            else:
                self._session.tests.append((self._case, self._outcome))
            self._case = None
