"""Reads Jest's text output."""

import re

from proofrund.kernel.runner.results.session import Outcome, RunnerSession, tallies
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_MARKS: dict[str, Outcome] = {"✓": "passed", "✕": "failed", "○": "skipped", "✎": "skipped"}
_LISTED_TEST = r" +(✓|✕|○|✎) (?:(?<![✓✕] )(?:skipped|todo) )?(.*?)(?: \([\d.]+ ?m?s\))?$"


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
            session.finished = True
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
        session.finished = True
        if not self.transcript.thorough and not summary["skipped"]:
            for earlier in self._earlier:
                earlier.forget(
                    name for name in earlier.named("failed") if name.split(" > ")[0] in self._files
                )
        self._earlier.append(session)
        self._files, self._file, self._listed = {}, "", set()
        self._saw_suites = self._saw_exit = False
