"""Reads Jest's text output, and the JSON report that both Jest and Vitest write."""

import re

import msgspec

from proofrund.kernel.runner.results.session import UNDECODABLE, Outcome, RunnerSession, tallies
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_OUTCOMES: dict[str, Outcome] = {"passed": "passed", "failed": "failed"}
_MARKS: dict[str, Outcome] = {"✓": "passed", "✕": "failed", "○": "skipped", "✎": "skipped"}
_LISTED_TEST = r" +(✓|✕|○|✎) (?:(?<![✓✕] )(?:skipped|todo) )?(.*?)(?: \([\d.]+ m?s\))?$"


class _Assertion(msgspec.Struct, rename="camel"):
    ancestor_titles: list[str]
    title: str
    status: str = "skipped"


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Assertion]


class _Report(msgspec.Struct, rename="camel"):
    test_results: list[_File]


def from_report(runner: str, data: bytes) -> RunnerSession:
    """Returns the session in a JSON report. An unreadable report counts as an unfinished session."""
    session = RunnerSession(runner)
    try:
        report = msgspec.json.decode(data, type=_Report)
    except UNDECODABLE:
        return session
    for file in report.test_results:
        for test in file.assertion_results:
            name = " > ".join(filter(None, [file.name, *test.ancestor_titles, test.title]))
            session.tests.append((name, _OUTCOMES.get(test.status, "skipped")))
        if file.status == "failed" and not file.assertion_results:
            session.unloadable.append(file.name)
        elif file.status == "failed" and all(test.status != "failed" for test in file.assertion_results):
            session.counts["failed"] = len(session.named("failed")) + 1  # a hook failed
    session.finished = True
    session.signature = len(session.named("passed")), bool(session.named("failed"))
    return session


class JestReader(TextReader):
    LINES = r" ?(?:PASS|FAIL) |  ● |  ++(?:✓|✕|○|✎) |Tests: |Test Suites: |Summary of all f|No tests found"

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._files: dict[str, RunnerSession] = {}
        self._earlier: list[RunnerSession] = []
        self._file = ""
        self._listed: set[str] = set()
        self._saw_suites = self._saw_exit = False

    def read(self, line: str) -> None:
        if found := re.match(r" ?(?:PASS|FAIL) +(\S.*?\.[cm]?[jt]sx?)(?: \(.*\))?$", line):
            self._file = found[1].removeprefix("./")
            self._files.setdefault(self._file, RunnerSession("jest"))
        elif line.startswith("Summary of all failing tests"):
            self._listed.update(self._files)
        elif re.match(r"No tests found(, exiting with code \d| related to files changed.*)$", line):
            session = self.transcript.begin("jest")
            session.finished, session.signature = True, (0, False)
        elif line.startswith("  ●  process.exit called with "):
            self._saw_exit = True
        elif line.startswith("Test Suites: "):
            self._saw_suites = True
        elif self._saw_suites and re.match(r"Tests: +.*\d+ total$", line):
            self._end(line)
        elif self._file:
            self._detail(self._files[self._file], line)

    def close(self) -> None:
        if self._saw_exit and (self._files or not self._earlier):  # an exit after the summary is harmless
            self.transcript.begin("jest")

    def _detail(self, file: RunnerSession, line: str) -> None:
        if line == "  ● Test suite failed to run":
            file.unloadable.append(self._file)
        elif line.startswith("  ● "):
            if line == "  ● Console" or self._file in self._listed:
                return
            name = line[4:].replace(" \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ", " > ")
            file.note_failure(f"{self._file} > {name}")
        elif self.transcript.thorough and (found := re.match(_LISTED_TEST, line)):
            # These lines lack their groups' names, but a verdict needs the same id on pass and fail.
            self._listed.add(self._file)
            file.tests.append((f"{self._file} > {found[2]}", _MARKS[found[1]]))

    def _end(self, line: str) -> None:
        summary, session = tallies(line), self.transcript.begin("jest")
        for file in self._files.values():
            session.tests += [test for test in file.tests if summary["failed"] or test[1] != "failed"]
            session.unloadable += file.unloadable
        session.counts.update(
            passed=summary["passed"], failed=summary["failed"], skipped=summary["skipped"] + summary["todo"]
        )
        session.finished, session.signature = True, (summary["passed"], summary["failed"] > 0)
        if not self.transcript.thorough and not summary["skipped"]:
            for earlier in self._earlier:
                earlier.forget(
                    name for name in earlier.named("failed") if name.split(" > ")[0] in self._files
                )
        self._earlier.append(session)
        self._files, self._file, self._listed = {}, "", set()
        self._saw_suites = self._saw_exit = False
