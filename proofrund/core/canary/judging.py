"""Whether a run that failed on broken code or data noticed the breakage, or never got to try it."""

import re

from proofrund.core.canary.attempts import Outcome
from proofrund.core.entry import Failure
from proofrund.core.results import TestResults, obstacle

_KILLED = range(129, 160)
_FAILED_IMPORT = re.compile(
    rb"(?m), in <module>\r?\n(?:  .*\n)*?  File .*, in <module>\r?$"  # Python, one module inside another
    rb"|^\S+\.py:\d+: in <module>\r?$"  # pytest, an import inside a test
    rb"|^\S+\.init(?:\.\d+)?\(\)\r?$"  # Go, a panic as the package loads
    rb"|^[# ]+at Object\.<anonymous> .*\n(?:[# ]+at .*\n)*?[# ]+at (?:Module\.)?require \(node:"
)
_TYPE_ERROR = re.compile(rb"(?m)^ *\S+\.pyi?(:\d+)+(:| -) error: ")  # mypy, pyright


def judge_failure(
    control: TestResults | None,
    tests: TestResults | None,
    exit_code: int,
    failure: Failure | None,
    output: bytes,
    file: bytes = b"",
) -> tuple[Outcome, str]:
    """With what caught it, or why that is no catch. `file` is the broken one."""
    if failure == "timeout":
        return Outcome.BROKE, "it did not end in time"
    if failure and failure != "tests failed":
        return Outcome.BROKE, failure
    if reason := obstacle(exit_code, output, tests):
        return Outcome.BROKE, reason
    if _FAILED_IMPORT.search(output) or _es_module_failed_to_load(file, output):
        return Outcome.BROKE, "a module failed to import"
    if tests and tests.failed_count:
        return _judge_failed_tests(control, tests)
    if _TYPE_ERROR.search(output):
        return Outcome.BROKE, "it failed to type-check"
    if exit_code in _KILLED:
        return Outcome.BROKE, f"it was ended by signal {exit_code - 128}"
    if control and (not tests or tests.cut_short or tests.executed < control.executed):
        return Outcome.BROKE, "no test failed, and not all of them ran"
    return Outcome.CAUGHT, f"exit {exit_code}"


def fails_alike(placebo: TestResults | None, mutant: TestResults | None) -> bool:
    """Of two failed runs: whether the mutant failed no test that the harmless change did not."""
    if not mutant or not mutant.failed_count:
        return True
    return bool(
        placebo and set(mutant.failed) <= set(placebo.failed) and mutant.failed_count <= placebo.failed_count
    )


def _es_module_failed_to_load(file: bytes, output: bytes) -> bool:
    frame = rb"/%b:\d+:\d+\r?\n[# ]+at ModuleJob\.run" % re.escape(file)
    return bool(file and re.search(frame, output))


def _judge_failed_tests(control: TestResults | None, tests: TestResults) -> tuple[Outcome, str]:
    if turned := sorted(set(tests.failed).intersection(control.passed if control else ())):
        return Outcome.CAUGHT, turned[0]
    if control and not control.unnamed_passed and not tests.unnamed_failed:
        return Outcome.BROKE, f"{tests.failed[0]} failed, but had not passed before"
    return Outcome.CAUGHT, tests.failed[0] if tests.failed else "a test failed"
