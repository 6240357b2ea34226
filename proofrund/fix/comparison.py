"""Compares two runs of one command, test by test."""

from collections import Counter
from collections.abc import Collection

from proofrund.fix.records import FixRun
from proofrund.kernel.runner.results.outcomes import TestResults
from proofrund.kernel.text import counted, some_of

_NO_RESULTS = TestResults(runners=())


def named(tests: Collection[str]) -> str:
    return some_of(sorted(tests))


def results(run: FixRun) -> TestResults:
    return run.tests or _NO_RESULTS


def how_it_failed(run: FixRun) -> str:
    if run.failure == "timeout":
        return "it timed out"
    if failed := results(run).failed:
        return f"{named(failed)} failed"
    return run.obstacle or run.failure or f"it exited {run.exit_code}"


def regression(before: FixRun, after: FixRun) -> str | None:
    """Describes what fails in `after` that did not fail in `before`, or returns None."""
    then, now = results(before), results(after)
    if after.passed or (after.ran_no_test and after.exit_code == 0):
        return None
    # If the earlier run was cut off or could not load a test, that test may have been failing all along.
    saw_all = before.passed or not (
        then.unloadable or then.cut_short or before.failure == "timeout" or not before.tests
    )
    newly_failed = set(now.failed) - set(then.failed) if saw_all else set(now.failed) & set(then.passed)
    if newly_failed:
        return f"{named(newly_failed)} failed"
    if before.passed:
        return None if after.ran_no_test else how_it_failed(after)
    broke_off = (
        (after.failure == "timeout" and before.failure != "timeout")
        or (now.cut_short and not then.cut_short and after.exit_code != 0)
        or set(now.unloadable) - set(then.unloadable)
        or now.unnamed_failed > then.unnamed_failed
        or not after.tests
    )
    return how_it_failed(after) if broke_off and then.passed_count else None


def silenced(before: FixRun, after: FixRun) -> str | None:
    """Names the tests that passed in `before` and are skipped in `after`, or returns None."""
    return (
        named(set(results(before).passed) & set(results(after).skipped) - set(results(after).passed)) or None
    )


def unseen(before: FixRun, after: FixRun) -> str | None:
    """Names or counts the tests that ran in `before` and have no result in `after`, or returns None."""
    then, now = results(before), results(after)
    gone = {*then.passed, *then.failed} - {*now.passed, *now.failed}
    if before.context:  # records without one keep the verdict that they had
        gone -= _renamed_cases(then, now)
    # Under some wrappers a runner names only its failures. The counts must then rule out a skipped test.
    accounted_for = len(gone) <= now.unnamed_passed and now.skipped_count <= then.skipped_count
    if gone and not accounted_for:
        return named(gone)
    return counted(then.executed - now.executed, "test") if now.executed < then.executed else None


def _renamed_cases(then: TestResults, now: TestResults) -> set[str]:
    """Returns the passing cases of each test that still runs as many. An id may hold a time or an address."""
    ran_then, ran_now = (
        Counter(test.partition("[")[0] for test in (*each.passed, *each.failed)) for each in (then, now)
    )
    cases = ((test, test.partition("[")[0]) for test in then.passed if "[" in test)
    return {test for test, name in cases if ran_now[name] >= ran_then[name]}
