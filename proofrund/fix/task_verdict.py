"""Derives the verdict of a supervised task, as a pure function of its signed records.

A task has no bug to show. Its baseline is the gate's checks on the code as it was, and they may fail there.
"""

from collections.abc import Iterator

from proofrund.fix.comparison import how_it_failed, named, regression, results, silenced, unseen
from proofrund.fix.index import Fix, counts_as_failure
from proofrund.fix.records import FixChecked, FixRun, Stage
from proofrund.fix.rules import Judgement, Reason, TaskCondition, Verdict, VerdictRule


def judge_task(fix: Fix, check: FixChecked | None) -> Judgement:
    if not check:
        return Judgement((Reason(VerdictRule.TASK_NOT_CHECKED, "no change has been checked"),))
    if check.fingerprint.tree == fix.opened.unfixed or not (check.source_changed or check.tests_changed):
        reason = Reason(VerdictRule.NOTHING_CHANGED, "nothing was changed")
        return Judgement((reason,), frozenset([TaskCondition.CHANGED]))
    examined = {TaskCondition.CHANGED, TaskCondition.GATE}
    if not (reasons := list(_gate(fix, check))):
        reasons = list(_old_tests(fix, check))
        examined.add(TaskCondition.OLD_TESTS)
    reasons.sort(key=lambda each: list(Verdict).index(each.rule.verdict))
    return Judgement(tuple(reasons), frozenset(examined))


def runs_of_old_tests(fix: Fix, check: FixChecked) -> list[FixRun]:
    """Returns the baseline's runs that may have run the old tests.

    Beside a test runner, one that failed before and ran no test is left out: the task may be to please a
    linter in the tests.
    """
    baseline = fix.runs_of(check.baseline, Stage.BASELINE)
    testing = [run for run in baseline if results(run).executed or results(run).unloadable]
    may_test = testing or [run for run in baseline if not (run.ran_no_test or run.obstacle)]
    return [run for run in baseline if run.passed or run in may_test]


def _gate(fix: Fix, check: FixChecked) -> Iterator[Reason]:
    for command, name in fix.opened.task_checks.items():
        if not (run := fix.run_of(check.attempt, Stage.FIXED, command)):
            yield Reason(VerdictRule.TASK_NOT_CHECKED, f"the check {name} was not run after the change")
        elif run.disturbed:
            yield Reason(VerdictRule.GATE_UNSURE, f"{named(run.disturbed)} changed while {name} ran")
        elif not run.passed:
            yield Reason(VerdictRule.GATE_FAILS, f"the check {name} fails: {how_it_failed(run)}")
        elif any(map(counts_as_failure, _same_runs(fix, run))):
            yield Reason(VerdictRule.GATE_UNSURE, f"the check {name} is flaky: it failed on this same code")


def _same_runs(fix: Fix, run: FixRun) -> list[FixRun]:
    same = run.stage, run.command, run.tree
    return [
        r for r in fix.runs if (r.stage, r.command, r.tree) == same and r.context not in run.other_contexts
    ]


def _old_tests(fix: Fix, check: FixChecked) -> Iterator[Reason]:
    for command, name in fix.opened.task_checks.items():
        before = fix.run_of(check.baseline, Stage.BASELINE, command)
        [after, *_] = fix.runs_of(check.attempt, Stage.FIXED, command)
        if not before:
            yield Reason(VerdictRule.OLD_TESTS_UNSEEN, f"the check {name} was not run before the change")
        elif gone := _lost(before, after, may_be_renamed=bool(check.tests_changed)):
            yield Reason(VerdictRule.OLD_TESTS_UNSEEN, f"the check {name} no longer runs {gone}")
        elif command in check.ignore_tests:
            yield Reason(VerdictRule.OLD_TESTS_UNSEEN, f"the check {name} now passes even with broken tests")
        elif scripts := [script for each, script in check.loosened if each == command]:
            text = f"the check {name} passes only because of the change to {named(scripts)}, which it runs"
            yield Reason(VerdictRule.GATE_LOOSENED, text)
        elif check.tests_changed and before in runs_of_old_tests(fix, check):
            yield from _frozen(fix, name, before, fix.run_of(check.attempt, Stage.FROZEN, command))


def _lost(before: FixRun, after: FixRun, may_be_renamed: bool) -> str | None:
    """A test may be renamed or moved, since the old form is run too. It may not be skipped or dropped."""
    if not may_be_renamed:
        return unseen(before, after)
    fewer = results(before).executed - results(after).executed
    return silenced(before, after) or (unseen(before, after) if fewer > 0 else None)


def _frozen(fix: Fix, name: str, before: FixRun, frozen: FixRun | None) -> Iterator[Reason]:
    lead = f"with the tests as they were, the check {name}"
    if not frozen:
        yield Reason(VerdictRule.OLD_TESTS_UNSEEN, f"{lead} was not run")
    elif broken := regression(before, frozen):
        yield Reason(VerdictRule.OLD_TESTS_FAIL, f"{lead} fails: {broken}")
    elif gone := unseen(before, frozen):
        yield Reason(VerdictRule.OLD_TESTS_UNSEEN, f"{lead} shows no result for {gone}")
    elif not frozen.passed:
        yield Reason(VerdictRule.OLD_TESTS_REWRITTEN, f"{lead} still fails: {how_it_failed(frozen)}")
    elif not all(run.passed or run.obstacle for run in _same_runs(fix, frozen)):
        yield Reason(VerdictRule.OLD_TESTS_UNSEEN, f"{lead} is flaky: it failed on this same code")
