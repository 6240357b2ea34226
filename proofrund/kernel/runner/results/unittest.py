"""Reads unittest's text output."""

import re

from proofrund.kernel.runner.results.session import Outcome, RunnerSession, worst
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_TEST = r"([\w.]+) \(([\w.<>]+)\)"
_NOT_LOADED = "unittest.loader._FailedTest."
_ABSENT = r"(?:ModuleNotFoundError: No module named|.* no attribute) '(?:.*\.)?(\w+)'$"
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "skipped": "skipped", "expected failure": "skipped"}


def _id(method: str, owner: str) -> str:
    if method.startswith(("setUp", "tearDown")):
        return f"{method} ({owner})"
    return owner if owner.endswith(f".{method}") else f"{owner}.{method}"  # Python < 3.11 omits it


class UnittestReader(TextReader):
    LINES = (
        r"Ran \d|OK|FAILED \(|NO TESTS RAN|FAIL: |ERROR: |UNEXPECTED SUCCESS: "
        r"|test\w*+ \(|ModuleNotFoundError: |AttributeError: "
    )

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._reset()

    def _reset(self) -> None:
        self._session: RunnerSession | None = None
        self._outcomes: dict[str, Outcome] = {}
        self._started: list[str] = []
        self._not_loaded: dict[str, bool] = {}
        """Whether each module that could not be loaded exists at all."""
        self._ran: int | None = None

    def read(self, line: str) -> None:
        if found := re.match(r"Ran (\d{1,12}) tests? in [\d.]+s$", line):
            self._ran = int(found[1])
        elif self._ran is not None and re.match(r"(OK|FAILED|NO TESTS RAN)( \(.*\))?$", line):
            self._end(self._ran, line)
        elif found := re.match(rf"(?:FAIL|ERROR|UNEXPECTED SUCCESS): {_TEST}", line):
            self._note(_id(found[1], found[2]), "failed")
        elif found := re.match(rf"(?=test){_TEST}(?: \.\.\. (ok$|skipped|expected failure)?|$)", line):
            self._started.append(_id(found[1], found[2]))
            if " ... " in line:
                self._session = self._session or self.transcript.begin("unittest")
            if found[3]:
                self._note(self._started[-1], _OUTCOMES[found[3]])
        elif (found := re.match(_ABSENT, line)) and found[1] in self._not_loaded:
            self._not_loaded[found[1]] = False

    def _note(self, name: str, outcome: Outcome) -> None:
        if name.startswith(_NOT_LOADED):
            self._not_loaded[name.removeprefix(_NOT_LOADED)] = True
        else:
            self._outcomes[name] = worst(outcome, self._outcomes.get(name, "passed"))

    def _end(self, ran: int, summary: str) -> None:
        session = self._session or self.transcript.begin("unittest")
        has_failed = summary.startswith("FAILED")
        if not has_failed:  # any failure lines were a test's own logging
            self._outcomes = {name: was for name, was in self._outcomes.items() if was != "failed"}
            self._not_loaded = {}
        counts = {word: int(number) for word, number in re.findall(r"(\w[\w ]*)=(\d{1,12})", summary)}
        skipped = counts.get("skipped", 0) + counts.get("expected failures", 0)
        if len(self._started) == ran and skipped == list(self._outcomes.values()).count("skipped"):
            # A docstring or a test's own output separates a name from its "ok".
            for name in self._started:
                if not name.startswith(_NOT_LOADED):
                    self._outcomes.setdefault(name, "passed")
        session.tests = list(self._outcomes.items())
        session.unloadable = [name for name, exists in self._not_loaded.items() if exists]
        failed = sum(" " not in name for name in session.named("failed"))  # fixtures are not in `ran`
        if has_failed and not (session.named("failed") or self._not_loaded):
            failed = max(1, counts.get("failures", 0) + counts.get("errors", 0))
        passed = max(0, ran - failed - skipped - len(self._not_loaded))
        session.counts.update(passed=passed, failed=failed, skipped=skipped)
        self.transcript.finish(session)
        self._reset()
