"""One runner's pass over some tests, and how several passes add up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from proofrund.kernel.runner.results.outcomes import TestResults

Outcome = Literal["failed", "skipped", "passed"]
WORST_FIRST: tuple[Outcome, ...] = ("failed", "skipped", "passed")


UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""All that msgspec raises for bad JSON."""


class RunnerSession:
    def __init__(self, runner: str, scope: str = "") -> None:
        self.runner = runner
        self.scope = scope
        """The package or target that goes before each name."""
        self.tests: list[tuple[str, Outcome]] = []
        self.counts: Counter[Outcome] = Counter()
        """What the runner's summary said, named or not."""
        self.unloadable: list[str] = []
        self.finished = False
        self.endings = 1
        """How many runs were seen to reach their end here."""
        self.nested = False
        self.is_lookalike = False
        """Other programs print the same, so it counts only if the command names its runner."""
        self.outermost: set[str] = set()
        """What node:test reported outside any group."""
        self.retry = False
        """Known to rerun earlier failures."""
        self._failures: set[str] = set()
        self.signature: object = None
        """Equal in the printed and the recorded account of the same session."""

    def note_failure(self, name: str) -> None:
        """For runners that print it once for each error."""
        if name not in self._failures:
            self._failures.add(name)
            self.tests.append((name, "failed"))

    def named(self, outcome: Outcome) -> list[str]:
        return [name for name, its_outcome in self.tests if its_outcome == outcome]

    def unnamed(self, outcome: Outcome) -> int:
        return max(0, self.counts[outcome] - len(self.named(outcome)))

    def forget(self, names: Iterable[str]) -> None:
        """Drops the tests that a later session ran again."""
        gone = set(names)
        self.counts -= Counter(outcome for name, outcome in self.tests if name in gone)
        self.tests = [test for test in self.tests if test[0] not in gone]


def outcome_of(*, skipped: bool, failed: bool) -> Outcome:
    if skipped:
        return "skipped"
    return "failed" if failed else "passed"


def worst(*outcomes: Outcome) -> Outcome:
    return min(outcomes, key=WORST_FIRST.index)


def tallies(summary: str) -> Counter[str]:
    """Reads "1 failed, 2 passed"."""
    return Counter({word: int(number) for number, word in re.findall(r"(\d{1,12}) ([a-z]+)", summary)})


def add_up(sessions: Sequence[RunnerSession], roots: Sequence[str]) -> TestResults | None:
    if not sessions:
        return None

    def stable(name: str) -> str:
        for root in roots:
            name = name.replace(f"{root}/", "").replace(root, ".")
        name = re.sub(r" at 0x[0-9a-f]+>", ">", name)
        return name.encode(errors="backslashreplace").decode()

    _apply_retries(sessions)
    namesakes: dict[str, list[Outcome]] = defaultdict(list)
    for session in sessions:
        for name, outcome in session.tests:
            namesakes[stable(f"{session.scope}::{name}" if session.scope else name)].append(outcome)
    ids: dict[Outcome, list[str]] = {outcome: [] for outcome in WORST_FIRST}
    for name, outcomes in sorted(namesakes.items()):
        # Worst first, so the bare name passes only when all of its namesakes do, in whatever order they ran.
        for number, outcome in enumerate(sorted(outcomes, key=WORST_FIRST.index), 1):
            ids[outcome].append(name if number == 1 else f"{name} #{number}")
    return TestResults(
        runners=tuple(sorted({session.runner for session in sessions})),
        passed=tuple(ids["passed"]),
        failed=tuple(ids["failed"]),
        skipped=tuple(ids["skipped"]),
        unnamed_passed=sum(session.unnamed("passed") for session in sessions),
        unnamed_failed=sum(session.unnamed("failed") for session in sessions),
        unnamed_skipped=sum(session.unnamed("skipped") for session in sessions),
        unloadable=tuple(sorted({stable(name) for session in sessions for name in session.unloadable})),
        cut_short=not all(session.finished for session in sessions),
    )


def _apply_retries(sessions: Sequence[RunnerSession]) -> None:
    retried_later: dict[tuple[str, str], set[str]] = defaultdict(set)
    for session in reversed(sessions):
        retried = retried_later[session.runner, session.scope]
        ran = session.named("passed") + session.named("failed") if session.retry else []
        if retried:
            session.forget(name for name, _ in session.tests if name in retried)
        retried.update(ran)
