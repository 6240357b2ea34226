"""Decides whether a failed run caught the breakage, or failed before it could test it."""

import re
from typing import NamedTuple

from proofrund.canary.attempts import Outcome
from proofrund.kernel.log.entry import Failure
from proofrund.kernel.runner.results.outcomes import TestResults, obstacle, plain_text

_KILLED = range(129, 160)
_FAILED_IMPORT = re.compile(
    r"(?m), in <module>\n(?:  .*\n)*?  File .*, in <module>$"  # Python, one module inside another
    r"|^\S+\.py:\d+: in <module>$"  # pytest, an import inside a test
    r"|^\S+\.init(?:\.\d+)?\(\)$"  # Go, a panic as the package loads
    r"|^[# ]+at Object\.<anonymous> .*\n(?:[# ]+at .*\n)*?[# ]+at (?:Module\.)?require \(node:"
)
_TOOL_COMPLAINT = re.compile(
    r"(?m)^ *\S+\.(?:pyi?|[cm]?[jt]sx?|go|rs):\d+(?::\d+:?|: error:) .*"  # most linters and type checkers
    r"|^(?!warning|note|help)\S.*(?=\n +--> \S+:\d+:\d+)"  # Ruff, ty, Clippy
    r"|^ +\d+:\d+ +error .*|^ESLint found too many warnings.*"
    r"|(?i:^.*coverage.* (?:not reached|less than fail-under|not mee?t).*)"
)
_CRASH = re.compile(r"Traceback \(most recent call last\)|AssertionError|panicked at |(?m:^panic: )")
_LINTER_AS_TEST = re.compile(r"(?i)::(mypy(-status)?|pyright|ruff(::format)?|flake-?8|pylint|black|isort)$")


class RunSummary(NamedTuple):
    """The parts of a run that `judge_failure` reads."""

    exit_code: int
    failure: Failure | None
    output: bytes
    tests: TestResults | None


def judge_failure(control: RunSummary, broken: RunSummary, file: str) -> tuple[Outcome, str]:
    """Returns CAUGHT and what caught the breakage of `file`, or BROKE and why the failure is not a catch."""
    tests, text = broken.tests, plain_text(broken.output)
    if broken.failure == "timeout":
        return Outcome.BROKE, "it did not end in time"
    if broken.failure and broken.failure != "tests failed":
        return Outcome.BROKE, broken.failure
    if reason := obstacle(broken.exit_code, broken.output, tests):
        return Outcome.BROKE, reason
    if _FAILED_IMPORT.search(text) or re.search(rf"/{re.escape(file)}:\d+:\d+\n[# ]+at ModuleJob\.run", text):
        return Outcome.BROKE, "a module failed to import"
    if tests and tests.failed_count:
        return _judge_failed_tests(control.tests, tests)
    if error_line := _new_complaint(plain_text(control.output), text):
        return Outcome.BROKE, f"no test failed, but a tool objected: {error_line}"
    if broken.exit_code in _KILLED:
        return Outcome.BROKE, f"it was ended by signal {broken.exit_code - 128}"
    if control.tests and (not tests or tests.cut_short or tests.executed < control.tests.executed):
        return Outcome.BROKE, "no test failed, and not all of them ran"
    return Outcome.CAUGHT, f"exit {broken.exit_code}"


def fails_alike(no_op_edit: TestResults | None, mutant: TestResults | None) -> bool:
    """Compares two failed runs. True if the no-op edit failed every test that the mutant failed."""
    if not mutant or not mutant.failed_count:
        return True
    return bool(
        no_op_edit
        and set(mutant.failed) <= set(no_op_edit.failed)
        and mutant.failed_count <= no_op_edit.failed_count
    )


def _new_complaint(control: str, broken: str) -> str | None:
    """Returns the first complaint from a linter, type checker or coverage tool that the control lacks.

    Returns None if a crash follows the complaints, since a later step then ran the code and failed.
    """
    usual = set(_TOOL_COMPLAINT.findall(control))
    new = [found for found in _TOOL_COMPLAINT.finditer(broken) if found[0] not in usual]
    if not new or _CRASH.search(broken, new[-1].end()):
        return None
    return " ".join(new[0][0].split())[:120]


def _judge_failed_tests(control: TestResults | None, tests: TestResults) -> tuple[Outcome, str]:
    """Returns CAUGHT unless the only failures are linters run as tests, or tests that had not passed."""
    failed = [name for name in tests.failed if not _LINTER_AS_TEST.search(name)]
    if not failed and not tests.unnamed_failed:
        return Outcome.BROKE, f"no test failed, but a tool objected: {tests.failed[0]}"
    if turned := sorted(set(failed).intersection(control.passed if control else ())):
        return Outcome.CAUGHT, turned[0]
    if control and not control.unnamed_passed and not tests.unnamed_failed:
        return Outcome.BROKE, f"{failed[0]} failed, but had not passed before"
    return Outcome.CAUGHT, failed[0] if failed else "a test failed"
