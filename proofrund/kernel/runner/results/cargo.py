"""Reads the output of `cargo test`."""

import re

from proofrund.kernel.runner.results.session import Outcome, RunnerSession, tallies
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def _id(name: str) -> str:
    """Returns a test's name without its mode or line number. Any edit above a doctest changes its line."""
    return re.sub(r" ?\(line \d+\)| - (?:should panic|compile fail|compile)$", "", name)


def note_panic(line: str, places: dict[str, tuple[str, int]]) -> None:
    """Notes where a test panicked, if the line says so. Each test runs in a thread of its own name."""
    if found := re.match(r" *thread '([^']+)' (?:\(\d+\) )?panicked at (\S+):(\d{1,9}):\d+:$", line):
        places[found[1]] = found[2], int(found[3])


class _Target:
    def __init__(self, session: RunnerSession, size: int) -> None:
        self.session = session
        self.size = size
        self.outcomes: dict[str, Outcome | None] = {}


class CargoReader(TextReader):
    LINES = (
        r"running \d|test |     Running |   Doc-tests |---- |error: could not compile"
        r"|[^ \n]++ --- FAILED|FAILED(?!.)| *+thread '"
    )

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._open: list[_Target] = []
        self._announced: list[str] = []
        self._sessions: list[RunnerSession] = []

    def read(self, line: str) -> None:
        if found := re.match(r"     Running (?:unittests )?(\S+) \(.*/([^/]+)-[0-9a-f]{16}\)$", line):
            self._announced.append(f"{found[2]} {found[1]}")
        elif found := re.match(r"   Doc-tests (\S+)$", line):
            self._announced.append(f"{found[1]} doc")
        elif found := re.match(r"running (\d{1,12}) tests?$", line):
            session = self.transcript.begin("cargo", self._announced[-1] if self._announced else "")
            self._sessions.append(session)
            self._open.append(_Target(session, int(found[1])))
        elif found := re.match(r"error: could not compile `(.+?)` \(.*test\b", line):
            session = self.transcript.begin("cargo")
            session.unloadable, session.finished = [found[1]], True
        elif not self._open:
            return
        elif line.startswith("thread '"):
            note_panic(line, self._open[-1].session.places)
        elif line.startswith("test result: "):
            self._end(line)
        elif found := re.match(r"test (.+?) \.\.\. (ok$|FAILED$|ignored)?", line):
            self._open[-1].outcomes[found[1]] = _OUTCOMES.get(found[2])
        elif line == "FAILED" and self._open[-1].outcomes:  # after the test's own output
            outcomes = self._open[-1].outcomes
            last = next(reversed(outcomes))
            outcomes[last] = outcomes[last] or "failed"
        elif found := re.match(r"(\S+) --- FAILED$", line):
            self._open[-1].outcomes[found[1]] = "failed"
        elif found := re.match(r"---- (.+) stdout ----$", line):
            outcomes = self._open[-1].outcomes
            if not any(outcomes.get(found[1] + mode) for mode in ("", " - should panic", " - compile fail")):
                outcomes[found[1]] = "failed"

    def close(self) -> None:
        # Targets are announced on stderr and run on stdout, and the order between two pipes is lost.
        sessions = [session for session in self._sessions if not session.nested]
        scopes = list(self._announced)
        for at, session in enumerate(sessions):
            # Doctests that cannot be merged into one program run separately, under the same announcement.
            is_doc = any(".rs -" in name or ".md -" in name for name, _ in session.tests)
            if is_doc and 0 < at <= len(scopes) < len(sessions) and scopes[at - 1].endswith(" doc"):
                scopes.insert(at, scopes[at - 1])
        if len(sessions) == len(scopes):
            for session, scope in zip(sessions, scopes, strict=True):
                session.scope = scope
        for target in self._open:
            # Other programs may print "running 3 tests" too.
            target.session.is_lookalike = not (self._announced or target.outcomes or self._sessions[1:])
            target.session.tests = [(_id(name), was) for name, was in target.outcomes.items() if was]

    def _end(self, line: str) -> None:
        summary, target = tallies(line), self._open.pop()
        session, known = target.session, list(target.outcomes.values())
        # With --nocapture, a test's output separates its name from its "ok".
        rest_passed = known.count("failed") == summary["failed"] and len(known) == target.size
        session.tests = [
            (_id(name), outcome or "passed")
            for name, outcome in target.outcomes.items()
            if (outcome or rest_passed) and (outcome != "failed" or summary["failed"])
        ]
        for name in (name for name, outcome in target.outcomes.items() if outcome == "failed"):
            if doctest := re.match(r"(\S+) - .*\(line (\d{1,9})\)", name):
                session.places[_id(name)] = doctest[1], int(doctest[2])
        session.counts.update(passed=summary["passed"] + summary["measured"], failed=summary["failed"])
        session.counts.update(skipped=summary["ignored"])
        self.transcript.finish(session)
