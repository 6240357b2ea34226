"""Reads the output of node:test's TAP and spec reporters."""

import re

from proofrund.kernel.runner.results.session import Outcome, RunnerSession, outcome_of
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_FILE = r"(?:/.*|\S+)\.[cm]?[jt]s$"
_SPEC_LINE = r"( *)([▶✔✖﹣⚠]) (.*?)( \([\d.]+ms\))?((?<=ms\)) # .*| # (?:SKIP|TODO))?$"


class _Entry:
    def __init__(self, path: list[str], outcome: Outcome, inside: list[Outcome]) -> None:
        self.path = path
        self.outcome = outcome
        self.inside = inside
        self.is_suite = False


class NodeReader(TextReader):
    LINES = (
        "# (?:tests|suites|pass|fail|cancelled|todo) "
        "| *+(?:# Subtest: |(?:not )?ok [0-9]|type: 'suite'|duration_ms: |▶|✔|✖|﹣|⚠|\N{INFORMATION SOURCE})"
    )

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._reset()

    def _reset(self) -> None:
        self._session: RunnerSession | None = None
        self._entries: list[_Entry] = []
        self._parents: list[tuple[str, int]] = []
        self._summary: dict[str, int] = {}
        self._is_tap = False
        self._has_durations = False

    def read(self, line: str) -> None:
        if found := re.match("[#\N{INFORMATION SOURCE}] (\\w+) (\\d{1,12})[.\\d]*$", line):
            self._summary[found[1]] = int(found[2])
            # --test-force-exit drops the last line, the duration.
            if self._summary.keys() >= {"pass", "cancelled", "todo"}:
                self._end()
        elif found := re.match(r"( *)# Subtest: (.*)", line):
            if not self._is_tap:
                self._entries, self._is_tap = [], True
            self._session = self._session or self.transcript.begin("node:test")
            self._enter(len(found[1]) // 4, found[2])
        elif self._is_tap:
            self._read_tap(line)
        elif found := re.match(_SPEC_LINE, line):
            depth, mark, name = len(found[1]) // 2, found[2], found[3]
            if mark == "▶" and not found[4]:
                self._enter(depth, name)
            elif found[4] or found[5] or (mark == "✖" and name != "failing tests:"):
                skipped = found[5] or mark in "﹣⚠"
                self._leave(depth, name, outcome_of(skipped=bool(skipped), failed=mark == "✖"))

    def close(self) -> None:
        if self._session:
            self._fill(self._session)
            self._session.nested |= not self._has_durations  # other TAP producers have no such summary

    def _read_tap(self, line: str) -> None:
        if found := re.match(r"( *)(not )?ok \d+ - (.*?)( # (?:SKIP|TODO).*)?$", line):
            self._leave(
                len(found[1]) // 4, found[3], outcome_of(skipped=bool(found[4]), failed=bool(found[2]))
            )
        elif line.lstrip().startswith("duration_ms: "):
            self._has_durations = True
        elif self._entries and line == "    " * (len(self._entries[-1].path) - 1) + "  type: 'suite'":
            self._entries[-1].is_suite = True

    def _enter(self, depth: int, name: str) -> None:
        self._parents[depth:] = [(name, len(self._entries))]

    def _leave(self, depth: int, name: str, outcome: Outcome) -> None:
        own = self._parents[depth : depth + 1]
        first = own[0][1] if own and own[0][0] == name else len(self._entries)
        del self._parents[depth:]
        inside = [entry.outcome for entry in self._entries[first:]]
        if outcome == "passed" and inside and "passed" not in inside:
            outcome = "skipped"
        self._entries.append(_Entry([*(parent for parent, _ in self._parents), name], outcome, inside))

    def _fill(self, session: RunnerSession) -> None:
        for entry in self._entries:
            name = " > ".join(entry.path)
            is_file = len(entry.path) == 1 and not entry.inside and re.match(_FILE, name)
            is_suite = entry.is_suite or (not self._is_tap and entry.inside and self._summary.get("suites"))
            # A file is reported as a test of its own when it holds none, or dies.
            if is_file or is_suite:
                if entry.outcome == "failed" and "failed" not in entry.inside:
                    session.unloadable.append(name)
            elif entry.outcome != "passed" or self._summary.get("pass", 1):
                session.tests.append((name, entry.outcome))

    def _end(self) -> None:
        session = self._session or self.transcript.begin("node:test")
        failed = self._summary.get("fail", 0) + self._summary.get("cancelled", 0)
        total = self._summary.get("tests", 0) + self._summary.get("suites", 0)
        if not self._is_tap:
            # Extra entries at the start are an earlier session's failure recap, or other programs' output.
            del self._entries[: -total or None]
        self._fill(session)
        if not self._entries:
            session.counts.update(passed=self._summary["pass"], failed=failed)
        elif failed and not session.unloadable:
            session.counts["failed"] = 1
        self.transcript.finish(session)
        ended = {tuple(entry.path) for entry in self._entries}
        if len(self._entries) == total and not failed:  # a file that exits with 0 leaves its groups open
            session.finished = all(path[:-1] in ended for path in ended if path[1:])
        self._reset()
