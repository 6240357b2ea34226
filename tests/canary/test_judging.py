"""Which failures are catches, and what the outcomes add up to."""

import pytest

from proofrund.canary.attempts import OUT_OF_BUDGET, Findings, Outcome, Tried
from proofrund.canary.judging import RunSummary, judge_failure
from proofrund.canary.verdict import Verdict, decide
from proofrund.kernel.runner.results.outcomes import TestResults

CONTROL = TestResults(("pytest",), passed=("a",), skipped=("b",))
CAUGHT, SURVIVED, BROKE = Outcome.CAUGHT, Outcome.SURVIVED, Outcome.BROKE


@pytest.mark.parametrize(
    ("results", "exit_code", "failure", "expected"),
    [
        ({"failed": ("a",)}, 1, None, CAUGHT),
        ({"failed": ("a",)}, 0, "tests failed", CAUGHT),
        ({"passed": ("a",), "failed": ("b",)}, 1, None, BROKE),
        ({"skipped": ("a", "b")}, 0, "no tests ran", BROKE),
        ({"passed": ("a",), "failed": ("a.py::ruff",)}, 1, None, BROKE),
        ({}, 5, None, BROKE),
        ({"unloadable": ("a.py",)}, 2, None, BROKE),
        ({"failed": ("a",)}, 124, "timeout", BROKE),
        ({"passed": ("a",)}, 137, None, BROKE),
        (None, 1, None, BROKE),
    ],
)
def test_only_a_pass_that_turns_into_a_failure_is_a_catch(results, exit_code, failure, expected):
    tests = None if results is None else TestResults(("pytest",), **results)
    control, broken = RunSummary(0, None, b"", CONTROL), RunSummary(exit_code, failure, b"", tests)
    assert judge_failure(control, broken, "a.py")[0] is expected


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
    [
        b"a.py:1: error: Missing return statement  [return]\n",
        b"  /a.py:1:5 - error: Function must return\n",
        b"\x1b[1ma.py\x1b[0m:2:5: F841 local variable 'x' is assigned to but never used\r\n",
        b"error: equal expressions as operands to `==`\n --> src/lib.rs:1:33\n",
        b"/a.js\n  1:21  error    'x' is assigned a value but never used  no-unused-vars\n",
        b"./m.go:2:29: suspect and: a == 1 && a == 2\n",
        b"FAIL Required test coverage of 100% not reached. Total coverage: 80.00%\n",
    ],
)
def test_only_a_new_objection_with_no_crash_after_it_excuses_a_failure(output):
    def judged(before, after):
        return judge_failure(RunSummary(0, None, before, None), RunSummary(1, None, after, None), "a.py")[0]

    assert judged(b"", output) is BROKE
    assert judged(output, output) is CAUGHT
    assert judged(b"", output + b"AssertionError\n") is CAUGHT
