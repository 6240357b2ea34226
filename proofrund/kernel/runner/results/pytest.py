"""Reads pytest's terminal output."""

import re
from collections import Counter

from proofrund.kernel.runner.results.session import Outcome, RunnerSession, tallies, worst
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

NAMING_OPTIONS = "-vv -rA"
"""Either option makes pytest name every test. A later -q cancels -vv, and a later -r cancels -rA."""

_OUTCOMES: dict[str, Outcome] = {
    "PASSED": "passed",
    "FAILED": "failed",
    "SUBFAILED": "failed",
    "ERROR": "failed",
    "SKIPPED": "skipped",
    "XFAIL": "skipped",
    "XPASS": "skipped",
}
_WORD = f"({'|'.join(_OUTCOMES)})"
_ID = r"[^\s:]+(?:::[^\s\[]+(?:\[.*?\])?)?"
_OUTCOME_FIRST = rf"(\[gw\d+\] (?:\[.*?\] )?)?{_WORD}(?:[(\[].*?[)\]])? ({_ID})(?: - .*| *)$"
"""A line with the outcome before the test id, as xdist's workers and the short summary print it."""
_COUNT = r"\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun)"
_COLLECTED = r"(?:no|[\d/]+) tests? collected(?: \(\d+ deselected\))?"
_SUMMARY = (
    rf"(=+ )?((?:{_COUNT}|no tests ran|{_COLLECTED})(?:, \d+ [a-z ]+)*) in [\d.]+ ?s(?:econds)?\b[ =()\d:]*$"
)


class _Progress:
    """What has been read so far of one pytest session."""

    def __init__(self, session: RunnerSession, has_header: bool) -> None:
        self.session = session
        self.has_header = has_header
        self.selected: int | None = None
        self.shows_percent = False
        self.in_short_summary = False
        self.complete = False
        self.lacks_file = False
        self.marks: Counter[str] = Counter()
        self.listed: Counter[str] | None = None
        """The summary as pytest-sugar and pytest-pretty print it, one count per line."""
        self.outcomes: dict[str, Outcome] = {}


class PytestReader(TextReader):
    LINES = (
        r"=+ |collect(?:ed|ing) |run-last-f|no tests |\d++[ /](?:[pfsdxew][a-z]++[, ]|tests? c|\d+ tests)"
        r"|!+ _pytest|Results \(| ++\d++ [pfsxe][a-z]++(?!.)"
        r"|PASSED |FAILED |SUBFAILED|ERROR[ :]|XFAIL |XPASS |\[gw\d|[.FEsxXRu,]++(?: +\[|=)"
        r"|[^ \n]++(?:(?<=\.py) |(?= (?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|SUBFAILED|<- |=)))"
    )

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._open: list[_Progress] = []
        self._just_ended: RunnerSession | None = None

    def read(self, line: str) -> None:
        ended, self._just_ended = self._just_ended, None
        if ended and re.match(r"!+ _pytest.outcomes.Exit: ", line):
            ended.finished = False
        elif re.match(r"(?:\S+\.py\S* )?[.FEsxX]*=+ test session starts =+$", line):
            self._open.append(_Progress(self.transcript.begin("pytest"), has_header=True))
        elif summary := re.match(_SUMMARY, line):
            self._end(tallies(summary[2]), has_header=bool(summary[1]))
        elif marks := re.match(r"([.FEsxXRu,]+) +\[ *(\d+)(?:%|/(\d+))\]$", line):
            self._quiet_progress(marks[1], complete=marks[2] == (marks[3] or "100"))
        elif re.match(r"Results \([\d.]+s[ (\d:)]*\):$", line):
            self._current().listed = Counter()
        elif re.match(rf" +{_COUNT}$", line) and self._open and self._open[-1].listed is not None:
            self._open[-1].listed.update(tallies(line))
        elif re.match(r"=+ (short test summary info|FAILURES|ERRORS) =+$", line):
            self._current().in_short_summary = "short" in line
        elif line.startswith("ERROR: file or directory not found: ") and not self._open:
            self._current().lacks_file = True
        elif self._open:
            self._detail(self._open[-1], line)

    def close(self) -> None:
        for progress in self._open:
            session = progress.session
            session.tests = list(progress.outcomes.items())
            if progress.listed:
                _count(session, progress.listed)
                session.finished = True
            elif not progress.has_header:
                _conclude_from_marks(progress)

    def _current(self) -> _Progress:
        if not self._open:
            self._open.append(_Progress(self.transcript.begin("pytest"), has_header=False))
        return self._open[-1]

    def _quiet_progress(self, marks: str, complete: bool) -> None:
        progress = self._current()
        progress.session.endings += progress.complete  # progress after 100% means another -qq run
        progress.shows_percent, progress.complete = True, complete
        progress.marks.update(marks)

    def _detail(self, progress: _Progress, line: str) -> None:
        progress.shows_percent |= line.endswith("%]")
        if found := re.search(r"collected (\d{1,12}) items?(?:.* (\d{1,12}) selected)?", line):
            progress.selected = int(found[2] or found[1])
        elif line.startswith("run-last-failure: rerun"):
            progress.session.retry = True
        elif found := re.match(_OUTCOME_FIRST, line):
            if found[1] or progress.in_short_summary:
                self._note(progress, found[3], found[2])
        elif found := re.match(rf"({_ID})(?: <- \S+)? {_WORD}\b", line):
            self._note(progress, found[1], found[2])

    def _note(self, progress: _Progress, name: str, word: str) -> None:
        if "::" in name:
            progress.outcomes[name] = worst(_OUTCOMES[word], progress.outcomes.get(name, "passed"))
        elif word == "ERROR" and progress.in_short_summary:
            progress.session.unloadable.append(name)

    def _end(self, counts: Counter[str], has_header: bool) -> None:
        if counts and not self._open and counts.keys() <= {"warning", "warnings", "error", "errors"}:
            return  # a linter's or a compiler's summary
        progress = self._take_matching_session(
            has_header, counts["passed"] + counts["failed"] + _skipped(counts)
        )
        session = progress.session
        session.tests = list(progress.outcomes.items())
        _count(session, counts)
        self.transcript.finish(session)
        self._just_ended = session

    def _take_matching_session(self, has_header: bool, total: int) -> _Progress:
        """Returns the session that a summary belongs to, and removes it from the open ones.

        It is not always the latest: a session that a test started may have died without a summary.
        """
        alike = [progress for progress in self._open if progress.has_header == has_header]
        if not alike:
            ending = _Progress(self.transcript.begin("pytest"), has_header)
            if self._open:  # a quiet session inside a test: its lines were taken for the outer one's
                outer = self._open[-1]
                outer.in_short_summary = False
                outer.outcomes = {name: was for name, was in outer.outcomes.items() if was != "failed"}
                outer.session.unloadable.clear()
            return ending
        fitting = [progress for progress in alike if progress.selected == total]
        ending = (fitting or alike)[-1]
        if not ending.shows_percent and fitting and not ending.in_short_summary:
            ending = fitting[0]
        del self._open[self._open.index(ending) :]
        return ending


def _skipped(counts: Counter[str]) -> int:
    return counts["skipped"] + counts["xfailed"] + counts["xpassed"]


def _count(session: RunnerSession, counts: Counter[str]) -> None:
    failed = counts["failed"] + counts["error"] + counts["errors"]
    if not failed:  # any failure lines were a test's own output
        session.forget(session.named("failed"))
        session.unloadable.clear()
    # Subtests and teardown errors are counted separately from their test, so names are the better count.
    failed = len(session.named("failed")) or failed - len(session.unloadable)
    session.counts.update(passed=counts["passed"], failed=failed, skipped=_skipped(counts))


def _conclude_from_marks(progress: _Progress) -> None:
    """Counts outcomes from the progress marks, such as `..F`, because -qq prints no summary."""
    session, marks = progress.session, progress.marks
    has_failures = bool(session.named("failed"))
    session.counts.update(passed=marks["."], failed=marks["F"], skipped=sum(marks[mark] for mark in "sxX"))
    if progress.shows_percent:
        session.finished = progress.complete
        session.is_lookalike = not (progress.complete or session.tests)
    else:
        session.finished = True
        session.nested |= not (has_failures or session.named("passed") or progress.lacks_file)
