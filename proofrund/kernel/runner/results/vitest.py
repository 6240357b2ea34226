"""Reads the output of Vitest's default and verbose reporters."""

import re

from proofrund.kernel.runner.results.session import Outcome, RunnerSession, tallies
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_MARKS: dict[str, Outcome] = {"✓": "passed", "↓": "skipped", "□": "skipped"}


class VitestReader(TextReader):
    LINES = r" (?:RUN|DEV|FAIL|BENCH)  | (?:✓|↓|□) |      Tests  |No test files found"

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._open: list[RunnerSession] = []
        self._last: RunnerSession | None = None

    def read(self, line: str) -> None:
        if re.match(r" (?:RUN|DEV)  v\d+\.\d+", line):
            self._last = self.transcript.begin("vitest")
            self._open.append(self._last)
        elif line.startswith("No test files found, exiting"):
            self._end("")
        elif self._open and line.startswith("      Tests  "):
            self._end(line)
        elif self._open and line.startswith(" BENCH  Summary"):  # benchmarks, not tests
            self.transcript.sessions.remove(self._open.pop())
        elif self._last:  # failures go to stderr, and may be read after the summary
            self._detail(self._open[-1] if self._open else self._last, line)

    def _detail(self, session: RunnerSession, line: str) -> None:
        if found := re.match(r" FAIL  (.+) \[ .+ \]$", line):
            session.unloadable.append(found[1])
        elif found := re.match(r" FAIL  (.+ > .+)", line):
            session.note_failure(found[1])
        elif found := re.match(r" (✓|↓|□) (.+? > .+?)(?: \d+ms)?(?: \(retry x\d+\))?$", line):
            session.tests.append((found[2], _MARKS[found[1]]))

    def _end(self, line: str) -> None:
        summary = tallies(line)
        session = self._open.pop() if self._open else self.transcript.begin("vitest")
        session.counts.update(
            passed=summary["passed"], failed=summary["failed"], skipped=summary["skipped"] + summary["todo"]
        )
        session.retry = not self.transcript.thorough
        self.transcript.finish(session)
