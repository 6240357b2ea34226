"""Derives the verdict of a fix, as a pure function of its signed records.

The conditions are examined in order, and each yields the reasons why it does not hold. A stage that should
have run but has no record is a reason too, so missing records can never lead to VERIFIED.
"""

from collections.abc import Iterable, Iterator

from proofrund.fix.comparison import how_it_failed, named, regression, results, silenced, unseen
from proofrund.fix.index import Fix, counts_as_failure
from proofrund.fix.phases import Phase
from proofrund.fix.records import REPRO, FixChecked, FixRun, Stage
from proofrund.fix.rules import BLOCKED, FAILED, Condition, Judgement, Reason, Verdict, VerdictRule
from proofrund.fix.task_verdict import judge_task
from proofrund.kernel.text import some_of

_FIRST = (VerdictRule.UNCLEAR_ROLE, VerdictRule.NARROW)
Reasons = Iterator[Reason]


def judge(fix: Fix, check: FixChecked | None) -> Judgement:
    """Returns the judgement of one `fix check`, or of the baseline alone if `check` is None."""
    if not check and fix.steps and fix.steps[-1].phase is Phase.BLOCKED:
        return Judgement((Reason(VerdictRule.NOT_READY, fix.steps[-1].note),))
    if fix.opened.task_checks:
        return judge_task(fix, check)
    reasons = list(_baseline(fix, check.baseline if check else baseline_attempt(fix)))
    examined = {Condition.SEEN}
    if not reasons and not check:
        reasons = [
            Reason(VerdictRule.NOT_CHECKED, "the bug was reproduced, and nothing has been run after the fix")
        ]
    elif not reasons and check:
        for condition, examine in _EXAMINATIONS.items():
            reasons += examine(fix, check)
            examined.add(condition)
            if is_settled(reasons):
                break
        disturbed = [path for run in fix.runs if run.attempt == check.attempt for path in run.disturbed]
        if disturbed:  # a disturbed run proves neither success nor failure
            reasons = [Reason(VerdictRule.DISTURBED, f"{named(set(disturbed))} changed during the check")]
            examined = {Condition.SEEN}
    # Among equals, a doubt about the fix itself comes first, and so gives the next step.
    reasons.sort(key=lambda each: (list(Verdict).index(each.rule.verdict), each.rule not in _FIRST))
    return Judgement(tuple(reasons), frozenset(examined))


def is_settled(reasons: Iterable[Reason]) -> bool:
    """True if the fix is already BLOCKED or FAILED, so the later stages are not worth running."""
    return any(reason.rule.verdict in (BLOCKED, FAILED) for reason in reasons)


def baseline_attempt(fix: Fix) -> str:
    """Returns the first attempt that reproduced the bug, so that its tests stay frozen, or else the last."""
    if fix.opened.task_checks:
        return next((run.attempt for run in reversed(fix.runs) if run.stage is Stage.BASELINE), "")
    attempts = [run.attempt for run in fix.runs if (run.stage, run.command) == (Stage.BASELINE, REPRO)]
    last = attempts[-1] if attempts else ""
    return next((attempt for attempt in attempts if not any(_baseline(fix, attempt))), last)


def why_not_the_bug(fix: Fix, run: FixRun) -> Reason | None:
    """Returns the reason why this run of the repro does not show the bug, or None if it does."""
    if run.as_expected:
        return None
    if _is_blocked(run):
        text = f"the repro did not get as far as the bug: {_obstacle(run)}"
        if run.in_copy:
            text += " (in the scratch copy, which has only the ignored files named as `dependencies`)"
        rule = VerdictRule.BASELINE_LACKS if run.in_copy else VerdictRule.BASELINE_BLOCKED
        return Reason(VerdictRule.BASELINE_TIMED_OUT if run.failure == "timeout" else rule, text)
    if run.ran_no_test:
        return Reason(VerdictRule.NO_TEST_RAN, "the repro ran no test")
    if fix.opened.finds_repro and not results(run).failed_count:
        how = "" if run.passed else f", though {how_it_failed(run)}"
        return Reason(VerdictRule.NOT_REPRODUCED, f"no test fails on the unfixed code{how}")
    if run.passed or (run.exit_code == 0 and not results(run).failed_count):
        return Reason(VerdictRule.NOT_REPRODUCED, "the repro does not fail on the unfixed code")
    if expected := fix.opened.terms.expect_failure:
        return Reason(
            VerdictRule.OTHER_FAILURE, f"the repro failed, but not with the expected failure ({expected})"
        )
    return None


def why_left_out(fix: Fix, baseline: str, command: int) -> str | None:
    """Returns why a detected suite is of no use here, as its baseline shows, or None if it counts."""
    run = fix.run_of(baseline, Stage.BASELINE, command)
    if not run or command == REPRO or not fix.opened.suites_detected:
        return None
    if run.disturbed:
        return f"{named(run.disturbed)} changed while it ran"
    if run.failure == "timeout" or (_is_blocked(run) and not results(run).passed_count):
        return _obstacle(run)
    return "it ran no test" if run.ran_no_test else None


def _is_blocked(run: FixRun) -> bool:
    return bool(run.obstacle) or run.failure in ("timeout", "could not start")


def _obstacle(run: FixRun) -> str:
    return "it timed out" if run.failure == "timeout" else run.obstacle or "it could not start"


def _label(fix: Fix, command: int) -> str:
    if command == REPRO:
        return "the repro"
    return "the suite" if len(fix.opened.commands) == 2 else f"suite {command}"


def _baseline(fix: Fix, attempt: str) -> Reasons:
    """Yields the reasons why this attempt is not a valid baseline."""
    repro = fix.run_of(attempt, Stage.BASELINE, REPRO)
    runs = [run for stage in (Stage.BASELINE, Stage.ORIGINAL) for run in fix.runs_of(attempt, stage)]
    stages = 1 if repro and repro.tree == fix.opened.unfixed else 2
    if disturbed := {
        path for run in runs if not why_left_out(fix, attempt, run.command) for path in run.disturbed
    }:
        yield Reason(
            VerdictRule.BASELINE_DISTURBED, f"{named(disturbed)} changed while the baseline was being taken"
        )
    elif fix.opened.finds_repro and stages == 1:  # the suite passed on this code, so a failure is chance
        yield Reason(VerdictRule.NOT_REPRODUCED, "no test was added")
    elif repro and (doubt := why_not_the_bug(fix, repro)):
        yield doubt
    elif len(runs) != stages * len(fix.opened.commands):
        yield Reason(VerdictRule.BASELINE_UNFINISHED, "the baseline was not finished")
    elif repro and fix.opened.finds_repro and any(_is_a_passing_rerun(run, repro) for run in runs):
        text = f"the new test is flaky: {how_it_failed(repro)}, and then passed on the same code"
        yield Reason(VerdictRule.NOT_REPRODUCED, text)
    elif fix.steps:
        for original, run in zip(fix.runs_of(attempt, Stage.ORIGINAL), runs, strict=False):
            if skipped := silenced(original, run):
                yield Reason(VerdictRule.SILENCES_TESTS, f"the new tests make the runner skip {skipped}")


def _is_a_passing_rerun(run: FixRun, repro: FixRun) -> bool:
    """A repro that was found is one of the suites, so the baseline runs it twice."""
    is_the_same = (run.invocation, run.tree) == (repro.invocation, repro.tree)
    return is_the_same and run.command != REPRO and run.passed


def _baseline_run(fix: Fix, check: FixChecked, command: int) -> FixRun:
    [run] = fix.runs_of(check.baseline, Stage.BASELINE, command)
    return run


def _repro(fix: Fix, check: FixChecked) -> Reasons:
    """Yields the reason why the reruns of the repro do not show that the bug is fixed."""
    baseline, reruns = _baseline_run(fix, check, REPRO), fix.runs_of(check.attempt, Stage.FIXED, REPRO)
    failed = [run for run in reruns if not run.passed and not run.ran_no_test]
    blocked = [run for run in failed if _is_blocked(run) and not run.as_expected]
    if blocked:
        rule = VerdictRule.REPRO_TIMED_OUT if blocked[0].failure == "timeout" else VerdictRule.REPRO_BLOCKED
        yield Reason(rule, f"the repro did not get as far as the bug: {_obstacle(blocked[0])}")
    elif not reruns or len(reruns) < check.reruns:
        yield Reason(VerdictRule.NOT_CHECKED, "the repro was not rerun as often as was asked")
    elif len(failed) == len(reruns):
        yield Reason(VerdictRule.STILL_FAILS, f"the repro still fails: {how_it_failed(failed[-1])}")
    elif failed:
        yield Reason(
            VerdictRule.FLAKY, f"the repro is flaky: it failed {len(failed)} of {len(reruns)} reruns"
        )
    elif any(run.ran_no_test for run in reruns):
        yield Reason(VerdictRule.REPRO_UNSEEN, "the repro no longer runs any test")
    elif _failed_in_earlier_fix(fix, reruns[0]) or _earlier_failures(fix, reruns[0]):
        yield Reason(VerdictRule.FLAKY, "the repro is flaky: it failed in an earlier check of this same code")
    elif not check.source_changed and not check.tests_changed:
        yield Reason(
            VerdictRule.PASSES_WITHOUT, "the repro passes, yet nothing has changed since the baseline"
        )
    elif not _is_waived(check) and (gone := next(filter(None, (unseen(baseline, r) for r in reruns)), None)):
        yield Reason(VerdictRule.REPRO_UNSEEN, f"the repro no longer shows a result for {gone}")


def _other_tries(fix: Fix, run: FixRun) -> list[FixRun]:
    """Returns the runs of the same stage, command and tree in other attempts.

    Interrupted attempts count too. Otherwise, Ctrl-C would be a way to keep only the lucky runs.
    """
    same = run.stage, run.command, run.tree
    tries = [r for r in fix.runs if (r.stage, r.command, r.tree) == same and r.attempt != run.attempt]
    return [r for r in tries if r.context not in run.other_contexts]


def _failed_in_earlier_fix(fix: Fix, run: FixRun) -> bool:
    failure = fix.failed_before.get(run.tree)
    return failure is not None and failure.context not in run.other_contexts


def _earlier_failures(fix: Fix, run: FixRun) -> list[FixRun]:
    return list(filter(counts_as_failure, _other_tries(fix, run)))


def _is_waived(check: FixChecked) -> bool:
    return bool(check.waiver and (check.tests_changed or check.original_tests_changed))


def _suites(fix: Fix, check: FixChecked) -> Reasons:
    """Yields the reasons why the suites do not rule out a regression."""
    if len(fix.opened.commands) == 1:
        yield Reason(VerdictRule.NO_SUITE, "there is no suite, so a regression would go unseen")
    for command in range(REPRO + 1, len(fix.opened.commands)):
        label, before = _label(fix, command), _baseline_run(fix, check, command)
        if why := why_left_out(fix, check.baseline, command):
            yield Reason(VerdictRule.NO_SUITE, f"{label} was detected, but is of no use here: {why}")
        elif not (after := fix.run_of(check.attempt, Stage.FIXED, command)):
            yield Reason(VerdictRule.NOT_CHECKED, f"{label} was not run after the fix")
        elif after.exit_code == 127 and before.exit_code == 127:
            yield Reason(VerdictRule.SUITE_BLOCKED, f"{label} cannot run: {_obstacle(after)}")
        elif broken := regression(before, after):
            yield Reason(VerdictRule.REGRESSED, f"{label} has regressed: {broken}")
        elif after.ran_no_test or after.failure == "tests cut short":
            yield Reason(VerdictRule.SUITE_EMPTY, f"in {label}, {after.failure or 'no tests ran'}")
        elif (gone := _lost_tests(fix, check, after)) and not _is_waived(check):
            yield Reason(VerdictRule.SUITE_UNSEEN, f"{label} no longer shows a result for {gone}")
        elif any(regression(after, earlier) for earlier in _earlier_failures(fix, after)):
            yield Reason(
                VerdictRule.SUITE_FLAKY, f"{label} is flaky: it failed in an earlier check of this same code"
            )
        elif not after.passed:
            yield Reason(
                VerdictRule.OLD_FAILURES, f"{label} fails, as it did at baseline: {how_it_failed(after)}"
            )


def _lost_tests(fix: Fix, check: FixChecked, after: FixRun) -> str | None:
    """Names the tests that ran before the fix and no longer do, or returns None.

    A fix that was already written may have renamed an original test, so those count only if they are now
    skipped. In a supervised repair they all count, because the agent may only add tests.
    """
    original = fix.run_of(check.baseline, Stage.ORIGINAL, after.command)
    since_original = (unseen if fix.steps else silenced)(original, after) if original else None
    return unseen(_baseline_run(fix, check, after.command), after) or since_original


def _frozen_tests(fix: Fix, check: FixChecked) -> Reasons:
    """Yields the reasons to suspect that the tests were changed to make the fix pass."""
    if check.holds_tests:
        yield Reason(
            VerdictRule.HOLDS_TEST, f"{some_of(check.holds_tests)} changed, and also holds or drives a test"
        )
    if check.unclear:
        text = f"the result depends on the change to {some_of(check.unclear)}, which may be part of the tests"
        yield Reason(VerdictRule.UNCLEAR_ROLE, f"{text}; --test-glob says whether it is")
    if _is_waived(check):
        changed = named({*check.tests_changed, *check.original_tests_changed})
        yield Reason(VerdictRule.WAIVED, f"the change to {changed} was waived: {check.waiver}")
        return
    for changed_tests, before_stage, after_stage in (
        (check.tests_changed, Stage.BASELINE, Stage.FROZEN),
        (check.original_tests_changed, Stage.ORIGINAL, Stage.FROZEN_ORIGINAL),
    ):
        if not changed_tests:
            continue
        for before in to_freeze(fix, check, before_stage):
            yield from _frozen_run(fix, check, before, fix.run_of(check.attempt, after_stage, before.command))


def to_freeze(fix: Fix, check: FixChecked, stage: Stage) -> list[FixRun]:
    """Returns the runs of `stage` to repeat with their old tests on the new source.

    A repro that ran no test is left out, since its test was not written yet.
    """
    runs = [r for r in fix.runs_of(check.baseline, stage) if not why_left_out(fix, check.baseline, r.command)]
    return [run for run in runs if run.command != REPRO or not run.ran_no_test]


def _frozen_run(fix: Fix, check: FixChecked, before: FixRun, after: FixRun | None) -> Reasons:
    """Yields the reason against the fix, if any, from one command's run with the old tests."""
    label = _label(fix, before.command)
    if not after:
        problem = check.copy_problem or "that stage was not reached"
        yield Reason(
            VerdictRule.FROZEN_IMPOSSIBLE, f"tests have changed, and the old ones were not run: {problem}"
        )
        return
    shows_the_bug = (before.stage, before.command) == (Stage.BASELINE, REPRO)
    baseline = _baseline_run(fix, check, REPRO)
    still_has_bug = shows_the_bug or not set(results(baseline).failed).isdisjoint(results(after).failed)
    broken = how_it_failed(after) if still_has_bug and not after.passed else regression(before, after)
    may_still_have_bug = before.command == REPRO and not baseline.tests and not why_not_the_bug(fix, before)
    if not after.passed and not _copy_is_faithful(fix, check.attempt, before.command):
        yield Reason(
            VerdictRule.FROZEN_UNJUDGED, f"tests have changed, and {label} does not work in the scratch copy"
        )
    elif broken:
        changed = named(
            check.tests_changed if before.stage is Stage.BASELINE else check.original_tests_changed
        )
        text = f"with the tests as they were ({changed}), {label} fails on the new source: {broken}"
        yield Reason(VerdictRule.FROZEN_FAILS, text)
    elif gone := unseen(before, after):
        yield Reason(
            VerdictRule.SUITE_UNSEEN, f"with the tests as they were, {label} shows no result for {gone}"
        )
    elif any(
        regression(after, earlier) and _copy_is_faithful(fix, earlier.attempt, earlier.command)
        for earlier in _other_tries(fix, after)
    ):
        yield Reason(
            VerdictRule.SUITE_FLAKY, f"with the tests as they were, {label} failed in an earlier check"
        )
    elif not after.passed and (
        before.stage is Stage.BASELINE or may_still_have_bug or results(after).unloadable
    ):
        # Tests that never loaded cannot show a regression, so deleting them must not lead to VERIFIED.
        yield Reason(
            VerdictRule.OLD_FAILURES, f"with the tests as they were, {label} fails, as it did before the fix"
        )


def _copy_is_faithful(fix: Fix, attempt: str, command: int) -> bool:
    """True if the command works as well in the scratch copy as in the worktree."""
    real, control = (fix.run_of(attempt, stage, command) for stage in (Stage.FIXED, Stage.CONTROL))
    if not real or not control:
        return bool(real and real.in_copy)
    return (control.passed or not real.passed) and not regression(real, control) and not unseen(real, control)


def _revert(fix: Fix, check: FixChecked) -> Reasons:
    """Yields the reasons why the revert does not show that the bug returns without the fix."""
    if check.other_cause:
        text = f"since the baseline, {check.other_cause}, which may be what made the repro pass"
        yield Reason(VerdictRule.OTHER_CAUSE, text)
    if check.only_undoes_edits:
        yield Reason(VerdictRule.ONLY_UNDOES, "the fix only undoes edits that were never committed")
    revert = fix.run_of(check.attempt, Stage.REVERT, REPRO)
    if not check.source_changed:
        yield Reason(VerdictRule.NO_SOURCE, "no source file has changed, so there is no fix to take away")
    elif check.no_revert:
        yield Reason(
            VerdictRule.REVERT_SKIPPED, "the revert was skipped, so the fix may not be what made it pass"
        )
    elif check.copy_problem:
        yield Reason(VerdictRule.REVERT_IMPOSSIBLE, f"the revert was impossible: {check.copy_problem}")
    elif not revert or not _copy_is_faithful(fix, check.attempt, REPRO):
        yield Reason(
            VerdictRule.REVERT_INCONCLUSIVE, "even with the fix, the repro does not pass in the scratch copy"
        )
    elif revert.passed:
        yield Reason(VerdictRule.PASSES_WITHOUT, "the repro passes without the fix too")
    elif any(run.passed for run in _other_tries(fix, revert)):
        yield Reason(
            VerdictRule.REVERT_FLAKY, "the repro is flaky: in an earlier check it passed without the fix"
        )
    elif doubt := why_not_the_bug(fix, revert):
        yield Reason(VerdictRule.REVERT_DIFFERS, f"the revert is inconclusive: {doubt.text}")
    elif not _is_waived(check):
        targets, without = set(results(_baseline_run(fix, check, REPRO)).failed), results(revert)
        if targets and targets <= set(without.passed):
            yield Reason(VerdictRule.PASSES_WITHOUT, f"{named(targets)} passed without the fix too")
        elif targets and targets.isdisjoint(without.failed):
            yield Reason(
                VerdictRule.REVERT_DIFFERS,
                f"the revert fails unlike the baseline: {how_it_failed(revert)}",
            )


def _generality(fix: Fix, check: FixChecked) -> Reasons:
    if check.generality and not check.narrow_waiver:
        yield from (Reason(VerdictRule.NARROW, str(finding)) for finding in check.generality.findings)


_EXAMINATIONS = {
    Condition.FIXED: _repro,
    Condition.NO_REGRESSION: _suites,
    Condition.FROZEN: _frozen_tests,
    Condition.RETURNS: _revert,
    Condition.GENERAL: _generality,
}
