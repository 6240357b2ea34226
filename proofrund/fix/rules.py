"""Lists, in one table, every rule that can keep a fix from being VERIFIED.

A fix is VERIFIED when no rule applies. Otherwise the worst verdict among the rules that apply is its verdict.
"""

from enum import Enum, StrEnum
from typing import NamedTuple


class Verdict(StrEnum):
    """The verdicts, from worst to best. The worst one that applies wins."""

    BLOCKED = "BLOCKED"
    FAILED = "FAILED"
    UNVERIFIED = "UNVERIFIED"
    PARTIAL = "PARTIALLY VERIFIED"
    VERIFIED = "VERIFIED"


BLOCKED, FAILED, UNVERIFIED, PARTIAL, VERIFIED = Verdict
EXIT_CODES = {VERIFIED: 0, FAILED: 1, PARTIAL: 2, UNVERIFIED: 3, BLOCKED: 4}
STALE_EXIT_CODE, USAGE_EXIT_CODE = 3, 64


class Condition(StrEnum):
    """The conditions that a fix must meet to be VERIFIED."""

    SEEN = "the bug was seen"
    FIXED = "the repro now passes"
    NO_REGRESSION = "nothing regressed"
    FROZEN = "the tests were not bent"
    RETURNS = "the bug returns without the fix"
    GENERAL = "the fix is general"


SEEN, FIXED, NO_REGRESSION, FROZEN, RETURNS, GENERAL = Condition


class TaskCondition(StrEnum):
    """The conditions that a supervised task must meet instead."""

    CHANGED = "something changed"
    GATE = "the gate passes"
    OLD_TESTS = "the old tests still pass"


CHANGED, GATE, OLD_TESTS = TaskCondition
AnyCondition = Condition | TaskCondition


class VerdictRule(Enum):
    """A reason to withhold VERIFIED: the best verdict left, the condition not met, and the next step."""

    BROKEN_LOG = UNVERIFIED, SEEN, "see `proofrun log verify`, then start again with `proofrun fix init`"
    NOT_READY = BLOCKED, SEEN, "remove the cause, and try again"
    BASELINE_BLOCKED = (
        BLOCKED,
        SEEN,
        "make the repro runnable and run `proofrun fix check`; if this is the bug, use --expect-failure",
    )
    BASELINE_LACKS = (
        BLOCKED,
        SEEN,
        "list the ignored files that it needs under `dependencies`; if this is the bug, use --expect-failure",
    )
    BASELINE_TIMED_OUT = BLOCKED, SEEN, "give a longer --timeout, or --expect-failure timeout for a hang"
    NOT_REPRODUCED = (
        UNVERIFIED,
        SEEN,
        "write a test that fails on this bug and run `proofrun fix check`; if it is fixed, use --base",
    )
    NO_TEST_RAN = UNVERIFIED, SEEN, "write the test or mend the repro's selection, so that it runs one"
    OTHER_FAILURE = (
        UNVERIFIED,
        SEEN,
        "compare the output with --expect-failure, and mend the one that is wrong",
    )
    BASELINE_DISTURBED = UNVERIFIED, SEEN, "ignore what the commands write, and run `proofrun fix init` again"
    BASELINE_UNFINISHED = UNVERIFIED, SEEN, "run `proofrun fix check`, which takes the baseline again"
    SILENCES_TESTS = UNVERIFIED, SEEN, "write the new test so that the old ones still run"
    NOT_CHECKED = UNVERIFIED, FIXED, "make the fix, then run `proofrun fix check`"
    REPRO_BLOCKED = BLOCKED, FIXED, "make the repro runnable again, then run `proofrun fix check`"
    REPRO_TIMED_OUT = BLOCKED, FIXED, "find what hangs, or run `proofrun fix check` with a longer --timeout"
    STILL_FAILS = FAILED, FIXED, "the bug is still there; change the source, then run `proofrun fix check`"
    FLAKY = UNVERIFIED, FIXED, "find what makes the result vary; only changed code gets a new start"
    REPRO_UNSEEN = UNVERIFIED, FIXED, "let the repro's tests run again; skipped is not passed"
    DISTURBED = UNVERIFIED, FIXED, "ignore what the commands write, edit nothing meanwhile, and check again"
    SUITE_BLOCKED = BLOCKED, NO_REGRESSION, "install what the suite needs, then run `proofrun fix check`"
    REGRESSED = FAILED, NO_REGRESSION, "mend what the fix broke, then run `proofrun fix check`"
    SUITE_FLAKY = UNVERIFIED, NO_REGRESSION, "find what makes the suite's result vary"
    SUITE_UNSEEN = UNVERIFIED, NO_REGRESSION, "let those tests run, or give --accept-test-change REASON"
    SUITE_EMPTY = UNVERIFIED, NO_REGRESSION, "find why the suite stops early or selects no test"
    NO_SUITE = PARTIAL, NO_REGRESSION, "declare a required check, or open the fix with --suite"
    OLD_FAILURES = PARTIAL, NO_REGRESSION, "mend the old failures, or open the fix with a suite that passes"
    FROZEN_FAILS = FAILED, FROZEN, "change the source, not the tests; or give --accept-test-change REASON"
    FROZEN_UNJUDGED = UNVERIFIED, FROZEN, "list what the copy lacks under `dependencies` in the config"
    FROZEN_IMPOSSIBLE = UNVERIFIED, FROZEN, "remove that cause, and run `proofrun fix check` to its end"
    WAIVED = PARTIAL, FROZEN, "have a person read the change to the tests"
    HOLDS_TEST = PARTIAL, FROZEN, "have a person read that file's change, or move the test to a test file"
    UNCLEAR_ROLE = (
        PARTIAL,
        FROZEN,
        "open the fix with --test-glob PATH if that file is part of the tests, or --test-glob '!PATH' if not",
    )
    PASSES_WITHOUT = UNVERIFIED, RETURNS, "something other than the change made it pass; find out what"
    NO_SOURCE = UNVERIFIED, RETURNS, "change the source; if a changed file is source, use --test-glob '!PATH'"
    REVERT_FLAKY = UNVERIFIED, RETURNS, "make the test fail every time on the unfixed code"
    OTHER_CAUSE = UNVERIFIED, RETURNS, "put that back, or start again with `proofrun fix init --base REV`"
    REVERT_SKIPPED = PARTIAL, RETURNS, "run `proofrun fix check` without --no-revert"
    REVERT_INCONCLUSIVE = PARTIAL, RETURNS, "if the copy lacks ignored files, list them under `dependencies`"
    REVERT_IMPOSSIBLE = PARTIAL, RETURNS, "remove that cause, and run `proofrun fix check` again"
    REVERT_DIFFERS = PARTIAL, RETURNS, "make today's test fail on the unfixed source as the baseline did"
    ONLY_UNDOES = PARTIAL, RETURNS, "nothing to commit: the bug was only ever in uncommitted edits"
    NARROW = (
        PARTIAL,
        GENERAL,
        "mend the cause for every input; if the fix is right, a person can --accept-narrow",
    )
    TASK_NOT_CHECKED = UNVERIFIED, GATE, "run `proofrun drive` again, and let it finish"
    NOTHING_CHANGED = UNVERIFIED, CHANGED, "say more exactly what the task is"
    GATE_FAILS = FAILED, GATE, "make that check pass"
    GATE_UNSURE = UNVERIFIED, GATE, "make the check repeatable, and list what it rewrites under `regenerates`"
    GATE_LOOSENED = UNVERIFIED, GATE, "meet the check as it was, or change it yourself first"
    OLD_TESTS_FAIL = FAILED, OLD_TESTS, "keep the old behaviour, or change those tests yourself first"
    OLD_TESTS_UNSEEN = UNVERIFIED, OLD_TESTS, "let the old tests run, or remove them yourself first"
    OLD_TESTS_REWRITTEN = PARTIAL, OLD_TESTS, "have a person read the change to the tests that failed"

    def __init__(self, verdict: Verdict, denies: AnyCondition, next_step: str) -> None:
        self.verdict, self.denies, self.next_step = verdict, denies, next_step


class Reason(NamedTuple):
    rule: VerdictRule
    text: str


class Judgement(NamedTuple):
    """The reasons against a fix, worst first, and the conditions that were examined."""

    reasons: tuple[Reason, ...]
    examined: frozenset[AnyCondition] = frozenset()

    @property
    def verdict(self) -> Verdict:
        return self.reasons[0].rule.verdict if self.reasons else VERIFIED

    @property
    def summary(self) -> str:
        return self.verdict + (f" ({self.reasons[0].text})" if self.reasons else "")

    def holds(self, condition: AnyCondition) -> bool | None:
        """Returns whether the condition holds, or None if it was not examined."""
        if any(
            reason.rule.denies is condition and reason.rule is not VerdictRule.NOT_CHECKED
            for reason in self.reasons
        ):
            return False
        return True if condition in self.examined else None
