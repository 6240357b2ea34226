"""Which failures are catches, and what the outcomes add up to."""

import pytest

from proofrund.core.canary.attempts import OUT_OF_BUDGET, Findings, Outcome, Tried
from proofrund.core.canary.judging import judge_failure
from proofrund.core.canary.verdict import Verdict, decide
from proofrund.core.results import TestResults

CONTROL = TestResults(("pytest",), passed=("a",), skipped=("b",))
CAUGHT, SURVIVED, BROKE = Outcome.CAUGHT, Outcome.SURVIVED, Outcome.BROKE


@pytest.mark.parametrize(
    ("results", "exit_code", "failure", "expected"),
    [
        ({"failed": ("a",)}, 1, None, CAUGHT),
        ({"failed": ("a",)}, 0, "tests failed", CAUGHT),
        ({"passed": ("a",), "failed": ("b",)}, 1, None, BROKE),
        ({"skipped": ("a", "b")}, 0, "no tests ran", BROKE),
        ({}, 5, None, BROKE),
        ({"unloadable": ("a.py",)}, 2, None, BROKE),
        ({"failed": ("a",)}, 124, "timeout", BROKE),
        ({"passed": ("a",)}, 137, None, BROKE),
        (None, 1, None, BROKE),
    ],
)
def test_only_a_pass_that_turns_into_a_failure_is_a_catch(results, exit_code, failure, expected):
    tests = None if results is None else TestResults(("pytest",), **results)
    assert judge_failure(CONTROL, tests, exit_code, failure, b"")[0] is expected


@pytest.mark.parametrize(
    ("outcomes", "more", "min_caught", "expected"),
    [
        ([CAUGHT, SURVIVED], {}, 0, Verdict.CAN_FAIL),
        ([CAUGHT, SURVIVED, BROKE], {}, 0.5, Verdict.CAN_FAIL),
        ([CAUGHT, SURVIVED], {}, 0.6, Verdict.DEAD),
        ([SURVIVED, BROKE], {}, 0, Verdict.DEAD),
        ([BROKE, Outcome.NO_OP, Outcome.UNDONE], {}, 0, Verdict.CANNOT_TELL),
        ([CAUGHT], {"skipped": {OUT_OF_BUDGET: 1}}, 0, Verdict.CANNOT_TELL),
        ([CAUGHT], {"skipped": {"cannot change the answer": 1}}, 0, Verdict.CAN_FAIL),
        ([CAUGHT], {"dead_tests": ("t",)}, 0, Verdict.DEAD),
        ([CAUGHT], {"unsettled_tests": ("t",)}, 0, Verdict.CANNOT_TELL),
    ],
)
def test_outcomes_add_up_to_a_verdict(outcomes, more, min_caught, expected):
    tried = tuple(Tried(file="a", kind="k", description="d", outcome=outcome) for outcome in outcomes)
    found = len(tried) + sum(more.get("skipped", {}).values())
    assert decide(Findings(mode="code", found=found, tried=tried, **more), min_caught)[0] is expected


def test_findings_that_do_not_reconcile_are_refused():
    with pytest.raises(ValueError, match="found"):
        Findings(mode="code", found=1)


@pytest.mark.parametrize(
    "output",
    [b"a.py:1: error: Missing return statement  [return]\n", b"  /a.py:1:5 - error: Function must return\n"],
)
def test_a_type_error_is_no_more_a_catch_than_an_error_in_compiling(output):
    assert judge_failure(None, None, 1, None, output)[0] is BROKE
