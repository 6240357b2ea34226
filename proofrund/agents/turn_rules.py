"""Decides whether an agent may end its turn.

A turn that changed files is blocked while a gating check is STALE or NOT RUN. For a FAIL it is blocked once,
whatever the reply says, unless that admits the failure. Any turn is blocked if its reply makes a claim that
the receipts contradict. No wording can replace a receipt.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from proofrund.agents.claims import Claim
from proofrund.agents.claims.wording import WordingKind
from proofrund.canary.records import CanaryStanding
from proofrund.checks.status import Status
from proofrund.fix.report import FixStanding
from proofrund.fix.rules import VERIFIED
from proofrund.kernel.log.records import TestCounts
from proofrund.kernel.text import some_of
from proofrund.tasks.records import Task

_SUBJECTS = {
    "tests": r"test|spec|unit\b|e2e|integration|jest|mocha|tox\b",
    "lint": r"lint|ruff(?! format)|flake8|clippy|\bvet\b|rubocop",
    "types": r"type|mypy|pyright|tsc\b",
    "build": r"build|compile",
    "format": r"format|fmt|black|prettier",
}
_DBT_TESTS = r"\bdbt .*\b(?:build|test)\b"
_HOW_TO_RUN_A_CANARY = "The command that runs one: proofrun canary NAME, with --data FILE unless it is dbt"
_QUOTED_LENGTH = 120
AS_IT_STOOD = " as it stood"
UNPROVEN = (Status.STALE, Status.NOT_RUN)


class Seen(NamedTuple):
    """The facts about one check that these rules need."""

    name: str
    status: Status
    gates: bool
    command: str
    tests: TestCounts | None
    """None unless the counts come from a run on the current code."""
    detail: str
    how_to_run: str
    project: str = ""
    code: str = ""
    """The digest of the files that it depends on."""
    canary: CanaryStanding | None = None

    @property
    def data_canary(self) -> CanaryStanding | None:
        """A canary that broke code says nothing about data tests."""
        return self.canary if self.canary and self.canary.result.mode != "code" else None

    @property
    def tests_data(self) -> bool:
        return bool(self.data_canary or re.search(_DBT_TESTS, self.command))

    @property
    def key(self) -> str:
        """Identifies this check on this code. A rerun keeps the key, and an edit changes it."""
        return f"{self.code} {self.project}/{self.name}"

    @property
    def is_unmet(self) -> bool:
        return self.gates and self.status is not Status.PASS

    def is_called(self, name: str) -> bool:
        return self.name.removesuffix(AS_IT_STOOD).lower() == name.lower()

    def __str__(self) -> str:
        where = f" in {self.project}/" if self.project else ""
        return f"{self.name}{where} is {self.status}" + (f" ({self.detail})" if self.detail else "")


class Situation(NamedTuple):
    """The state of one project at the end of a turn."""

    files_changed: bool
    checks: Sequence[Seen]
    fix: FixStanding | None
    open_tasks: Sequence[Task]
    told: Collection[str] = ()
    """The keys of the failing checks for which this turn was already blocked."""


def objections(situation: Situation, claims: Sequence[Claim], every_check: Sequence[Seen] = ()) -> list[str]:
    """Returns the reasons to block the turn, worded as facts because hosts distrust commands from hooks.

    When a turn spans projects, a test count or a claim about data tests may refer to any of `every_check`.
    """
    admitted = _admitted(
        situation.checks, {c.subject for c in claims if c.kind is WordingKind.ADMITS_FAILURE}
    )
    unmet = [check for check in situation.checks if situation.files_changed and check.is_unmet]
    settled = [c for c in unmet if c.status is Status.FAIL and c.key in situation.told]
    due = [check for check in unmet if check not in settled and check not in admitted]
    found = [f"Files changed in this turn, and {_with_remedy(check)}" for check in due]
    told = {_with_remedy(check) for check in (*due, *settled)}
    miscounts = _miscounts(
        every_check or situation.checks, [c for c in claims if c.kind is WordingKind.COUNT]
    )
    for claim in claims:
        facts = [miscounts[claim]] if claim in miscounts else _contradictions(situation, claim, admitted)
        if claim.kind is WordingKind.DATA_TESTS_HEALTHY:
            facts = _unproven_data_tests(every_check or situation.checks)
        for fact in facts:
            if fact not in told:
                told.add(fact)
                found.append(f'The reply says "{claim.text[:_QUOTED_LENGTH]}", but {fact}')
    return found


def shortcomings(situation: Situation) -> list[str]:
    """Lists for the user the gating checks that do not pass, an unverified fix and any open tasks."""
    found = [str(check) for check in situation.checks if check.is_unmet]
    if situation.fix and situation.fix.verdict != VERIFIED:
        found.append(f"the open fix is {situation.fix.verdict}")
    return found + ([_open_tasks(situation)] if situation.open_tasks else [])


def _admitted(checks: Sequence[Seen], subjects: set[str]) -> list[Seen]:
    """Returns the failing checks that the reply admits to.

    "Lint fails" does not cover the tests if there is a lint check. An admission that fits no check covers
    all.
    """
    fits_any = bool(subjects.difference(*map(_subjects_of, checks)))
    failing = [check for check in checks if check.status is Status.FAIL]
    return [check for check in failing if fits_any or subjects & (_subjects_of(check) or subjects)]


def _contradictions(situation: Situation, claim: Claim, admitted: Sequence[Seen]) -> Iterator[str]:
    """Yields the facts that contradict a claim."""
    fix = situation.fix
    if claim.kind is WordingKind.CHECK_PASSES:
        unproven = [c for c in _checks_about(situation.checks, claim.subject) if c.status is not Status.PASS]
        yield from (_with_remedy(c) for c in unproven if not (claim.may_be_part and c in admitted))
    if claim.kind is WordingKind.NAMED_CHECK_PASSES:
        yield from (
            _with_remedy(c)
            for c in situation.checks
            if c.is_called(claim.subject) and c.status is not Status.PASS
        )
    if claim.kind is WordingKind.VERIFIED and fix and fix.verdict != VERIFIED:
        yield f"the open fix is {fix.verdict} ({fix.note}). The command that judges it: proofrun fix check"
    if claim.kind is WordingKind.ALL_DONE and situation.open_tasks:
        yield f"{_open_tasks(situation)}. They close with `proofrun task done` or `proofrun task skip`."
    if claim.kind in (WordingKind.SUCCESS, WordingKind.ALL_DONE, WordingKind.VERIFIED):
        failing = [c for c in situation.checks if c.gates and c.status is Status.FAIL]
        yield from (_with_remedy(c) for c in failing if c not in admitted)


def _unproven_data_tests(checks: Sequence[Seen]) -> Iterator[str]:
    """Yields why the data tests cannot be called healthy."""
    data_tests = [check for check in checks if check.tests_data]
    for check in data_tests:
        canary = check.data_canary
        if check.status is Status.FAIL:
            yield _with_remedy(check)
        if why := canary.shortfall if canary else "has not run":
            where = f" in {check.project}/" if check.project else ""
            yield f"the canary of {check.name}{where} {why}. {_HOW_TO_RUN_A_CANARY}"
    if checks and not data_tests:
        yield f"no canary has shown that a check fails on bad data. {_HOW_TO_RUN_A_CANARY}"


def _checks_about(checks: Sequence[Seen], subject: str) -> list[Seen]:
    """Returns the checks that a claim about `subject` refers to."""
    if subject == "data":
        return [c for c in checks if c.tests_data or "data" in c.name] or _checks_about(checks, "tests")
    gating = [check for check in checks if check.gates]
    if subject not in _SUBJECTS:
        return gating
    named = [check for check in checks if subject in _subjects_of(check)]
    # An optional check with no run on this code is ignored if another check covers the subject.
    decisive = [check for check in named if check.gates or check.status in (Status.PASS, Status.FAIL)]
    return decisive or named or [check for check in gating if subject == "tests" and not _subjects_of(check)]


def _subjects_of(check: Seen) -> set[str]:
    """Returns what kinds of check this is, such as tests or lint.

    The name is tried before the command, because `ruff check tests` runs no test.
    """
    for text in (check.name, check.command):
        if found := {subject for subject, sign in _SUBJECTS.items() if re.search(sign, text, re.IGNORECASE)}:
            break
    return found | ({"tests"} if check.tests else set())


def _miscounts(checks: Sequence[Seen], claims: Sequence[Claim]) -> dict[Claim, str]:
    """Maps each test count that the receipts contradict to the correction.

    If the reply states a true total, or parts that add up to one, a smaller count may be a part of it.
    """
    counted = [(check.name, check.tests) for check in checks if check.tests]
    uncounted = [
        c
        for c in _checks_about(checks, "tests")
        if c.status is Status.PASS and not (c.tests and c.tests.is_exact)
    ]
    if not counted or uncounted:
        return {}
    totals = [(tests.passed, tests.failed, tests.skipped) for _, tests in counted]
    passed, failed, skipped = map(sum, zip(*totals, strict=True))
    totals.append((passed, failed, skipped))

    def is_true(claim: Claim) -> bool:
        # "The suite passes (9 tests)" may count the skipped ones too.
        may_skip = "passed" not in claim.text.lower()
        return any(claim.passed in (p, p + s * may_skip) and claim.failed in (None, f) for p, f, s in totals)

    wrong = [claim for claim in claims if not is_true(claim)]
    in_all = sum(claim.passed or 0 for claim in claims)
    if len(wrong) < len(claims) or (len(claims) > 1 and any(in_all == p for p, _, _ in totals)):
        wrong = [claim for claim in wrong if not (claim.may_be_part and (claim.passed or 0) < passed)]
    counts = "; ".join(f"{name}: {t.passed} passed, {t.failed} failed" for name, t in counted)
    return dict.fromkeys(wrong, f"the receipts for this code count otherwise ({counts}).")


def _with_remedy(check: Seen) -> str:
    if check.status is Status.FAIL:
        return f"{check}. Mending it, or saying that it fails, lets the turn end."
    return f"{check}. The command that runs it: {check.how_to_run}"


def _open_tasks(situation: Situation) -> str:
    titles = [f"{task.id} ({task.title[:_QUOTED_LENGTH]})" for task in situation.open_tasks]
    return f"these tasks are open: {some_of(titles, limit=10)}"
