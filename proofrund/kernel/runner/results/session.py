"""Represents one invocation of a test runner as a session, and adds sessions up into a run's results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from proofrund.kernel.runner.results.outcomes import TestResults

Outcome = Literal["failed", "skipped", "passed"]
WORST_FIRST: tuple[Outcome, ...] = ("failed", "skipped", "passed")


UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
"""Every exception that msgspec raises for bad JSON."""


class RunnerSession:
    """What one invocation of a test runner reported."""

    def __init__(self, runner: str, scope: str = "") -> None:
        self.runner = runner
        self.scope = scope
        """The package or target that goes before each name."""
        self.tests: list[tuple[str, Outcome]] = []
        self.counts: Counter[Outcome] = Counter()
        """The totals in the runner's summary, which include tests that it did not name."""
        self.unloadable: list[str] = []
        self.finished = False
        self.endings = 1
        """How many invocations of the runner were seen to finish in this session."""
        self.nested = False
        """True if a test started or printed this session, so that it does not count."""
        self.is_lookalike = False
        """True if another program could have printed this. It counts only if its runner was seen to run."""
        self.retry = False
        """True if this session's outcomes replace earlier outcomes of the same tests."""
        self.retry_key: str | None = None
        """Sessions that share one ran on the same interpreter, so a later one may retry a failure."""
        self.places: dict[str, tuple[str, int]] = {}
        """The file and line of each failed test, as the runner gave them. An unknown line is 0."""
        self.own_names: dict[str, str] = {}
        """The name by which the runner selects a test, where that is not its name in `tests`."""
        self.is_hooked = False
        self._failures: set[str] = set()

    def note_failure(self, name: str) -> None:
        """Records a failed test once, even if the runner prints its name for each error."""
        if name not in self._failures:
            self._failures.add(name)
            self.tests.append((name, "failed"))

    def id_of(self, name: str) -> str:
        return f"{self.scope}::{name}" if self.scope else name

    def named(self, outcome: Outcome) -> list[str]:
        return [name for name, its_outcome in self.tests if its_outcome == outcome]

    def unnamed(self, outcome: Outcome) -> int:
        """Returns how many tests with this outcome the summary counted but the output did not name."""
        return max(0, self.counts[outcome] - len(self.named(outcome)))

    def total(self, outcome: Outcome) -> int:
        return max(self.counts[outcome], len(self.named(outcome)))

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
    """Returns the counts by word in a summary such as "1 failed, 2 passed"."""
    return Counter({word: int(number) for number, word in re.findall(r"(\d{1,12}) ([a-z]+)", summary)})


def stable(name: str, roots: Sequence[str]) -> str:
    """Removes root paths and memory addresses from a test's id, so that ids match between runs."""
    for root in roots:
        name = name.replace(f"{root}/", "").replace(root, ".")
    name = re.sub(r" at 0x[0-9a-f]+>", ">", name)
    return name.encode(errors="backslashreplace").decode()


def add_up(sessions: Sequence[RunnerSession], roots: Sequence[str]) -> TestResults | None:
    """Merges sessions into one result, or returns None if there are none."""
    if not sessions:
        return None
    _apply_retries(sessions)
    outcomes_by_name: dict[str, list[Outcome]] = defaultdict(list)
    for session in sessions:
        for name, outcome in session.tests:
            outcomes_by_name[stable(session.id_of(name), roots)].append(outcome)
    ids: dict[Outcome, list[str]] = {outcome: [] for outcome in WORST_FIRST}
    for name, outcomes in sorted(outcomes_by_name.items()):
        # Worst first, so the unnumbered id passes only if every test of that name does, in any order.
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
        unloadable=tuple(sorted({stable(name, roots) for each in sessions for name in each.unloadable})),
        cut_short=not all(session.finished for session in sessions),
    )


def forget_retried_failures(sessions: Sequence[RunnerSession]) -> None:
    """Drops each failure of a test that a later session ran again on the same interpreter."""
    ran_later: dict[tuple[str, str], set[str]] = defaultdict(set)
    for session in reversed(sessions):
        if session.retry_key:
            retried, failed = ran_later[session.runner, session.retry_key], session.named("failed")
            ran = session.named("passed") + failed
            session.forget(retried.intersection(failed))
            retried.update(ran)


def _apply_retries(sessions: Sequence[RunnerSession]) -> None:
    retried_later: dict[tuple[str, str], set[str]] = defaultdict(set)
    for session in reversed(sessions):
        retried = retried_later[session.runner, session.scope]
        ran = session.named("passed") + session.named("failed") if session.retry else []
        if retried:
            session.forget(name for name, _ in session.tests if name in retried)
        retried.update(ran)
