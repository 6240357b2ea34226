"""Holds a run's test results, and detects a run that failed before it could test the code."""

import re
from collections.abc import Iterator
from itertools import chain

import msgspec

from proofrund.kernel.log.entry import Failure


class TestResults(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    __test__ = False  # pytest would collect it by its name

    runners: tuple[str, ...]
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    """Includes errors in a test."""
    skipped: tuple[str, ...] = ()
    unnamed_passed: int = 0
    unnamed_failed: int = 0
    unnamed_skipped: int = 0
    unloadable: tuple[str, ...] = ()
    """Test files or packages that failed to import, collect or compile."""
    cut_short: bool = False
    """A runner began and never reached its summary."""

    @property
    def passed_count(self) -> int:
        return len(self.passed) + self.unnamed_passed

    @property
    def failed_count(self) -> int:
        return len(self.failed) + self.unnamed_failed

    @property
    def skipped_count(self) -> int:
        return len(self.skipped) + self.unnamed_skipped

    @property
    def executed(self) -> int:
        return self.passed_count + self.failed_count

    @property
    def hidden_failure(self) -> Failure | None:
        """Returns why a run failed although it exited with 0, or None if it really passed.

        `| tee`, `--collect-only` and `os._exit(0)` can all produce such an exit code.
        """
        if self.failed_count or self.unloadable:
            return "tests failed"
        if self.cut_short:
            return "tests cut short"
        return None if self.executed else "no tests ran"


TERMINAL_CODES = rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])"

_MAX_PHRASE = 160
_LOAD_ERROR = r"(?:ModuleNotFound|Import|Syntax|Indentation|Tab)Error\b.*"
_NOT_HANDLED = r"(?!\n+(?:During handling of|The above exception was))"
_IN_PYTEST_REPORT = rf"(?m)^(?!E ).*\n(?:E +File .*\n(?:E     .*\n)*?)?E +({_LOAD_ERROR})$(?:\nE .*$)*+"
_IN_PYTEST_SUMMARY = rf"(?m)^(?:FAILED|ERROR) \S+ - ({_LOAD_ERROR})"
_IN_TRACEBACK = rf"(?m)^  File .*\n(?:    .*\n)*({_LOAD_ERROR})${_NOT_HANDLED}"
_IN_GENERATED_CODE = (
    r'(?m)^E? +File "<.*>", line \d+\n(?:E?    .*\n){0,2}?(?:E +)?((?:Syntax|Indentation|Tab)Error\b.*)'
)
_IN_JAVASCRIPT_TEST = (
    r"(?m)^  ● .*\n\n    (Cannot find module .*)",
    r"(?m)^ *error: (?:\|-\n *|['\"])(Cannot find (?:module|package) .*)",
    r"(?m)^ *(?:✖| FAIL ) .*\n *Error(?: \[\w+\])?: ((?:Cannot find [mp]\w+|Failed to load url) .*)",
)
_OUTSIDE_TESTS = (
    _IN_TRACEBACK,
    _IN_PYTEST_REPORT,
    r'(?ms)^  File "[^\n]*/_pytest/config/.*^([\w.]+(?:Error|Warning): [^\n]*)',
    r"(?m)^ERROR: (?:usage: .*\n)?(.*(?:unrecognized arguments|while parsing the following warning).*)",
    r"(?m)^\S*python[\d.]*: (No module named .*)",
    r"(?m)^(?:Uncaught )?Error(?: \[\w+\])?: (Cannot find (?:module|package) .*)$(?!\n +at )",
    r"(?m)^Error \[ERR_MODULE_NOT_FOUND\]: (.* imported from .*)",
    r"(?m)^ *\^+\n+(SyntaxError: .*)\n(?! +at JSON\.parse)",
    r"(?m)^(error\[E\d+\].*|error: could not compile .*|error: no matching package .*)",
    r"(?m)^(error: failed to (?:get|download|select a version for|load source for) .*)",
    r"(?m)^FAIL\s+(\S+ \[build failed\])",
    r"(?m)^\S+\.go:\d+:\d+: ((?:no required module|cannot find package|missing go\.sum|undefined:) .*)",
    r"(?m)^# \S+.*\n(\S+\.go:\d+:\d+: .*)",
    r"(?m)^\S+(?:\(\d+,\d+\):|:\d+:\d+ -) (error TS\d+: .*)",
    r"(?m)^(\S+\.(?:c|cc|cpp|cxx|h|hpp|java):\d+(?::\d+)?: (?:fatal )?error: .*)",
    r"(?m)^\[ERROR\] (COMPILATION ERROR)",
    r"(?m)(cannot load such file -- \S+) \(LoadError\)$",
    r"(?m)^(g?make(?:\[\d+\])?: \*\*\* .* Error 12[67])$",
    r"(?m)^(?:\S*/)?(?:ba|da|z)?sh: (?:line )?(?:\d+: )?(\S+: (?:command )?not found)$",
)
_NOT_STARTED = r"(?im)^.*(?:not found|no such file|permission denied|cannot execute|bad interpreter).*"


def plain_text(output: bytes) -> str:
    return re.sub(TERMINAL_CODES, b"", output).decode(errors="replace").replace("\r\n", "\n")


def obstacle(exit_code: int, output: bytes, results: TestResults | None) -> str | None:
    """Returns a short reason if a tool or dependency was missing, or the code failed to import or compile."""
    if results and results.unloadable:
        return f"{results.unloadable[0]} failed to import or compile"[-_MAX_PHRASE:]
    if exit_code == 0 and not (results and results.failed_count):
        return None
    text = plain_text(output)
    if exit_code in (126, 127):
        matches = re.findall(_NOT_STARTED, text)
        return (
            str(matches[-1]).strip()[:_MAX_PHRASE]
            if matches
            else "a command was not found or could not start"
        )
    if results and results.failed_count:
        return _cause_in_a_test(text)
    if results and "unittest.loader._FailedTest" in text:  # with nothing unloadable, there is no such test
        return None
    return next(_found(_OUTSIDE_TESTS, text), None)


def _cause_in_a_test(text: str) -> str | None:
    """Returns the import or syntax error that made a test fail, if any.

    It looks only where the runner states a failure's cause, since a test may print or compare anything.
    """
    reports = re.sub(r"(?ms)^-+ Captured [^\n]* -+$.*?(?=^_+ [^\n]* _+$|^=+ short test summary|\Z)", "", text)
    errors = re.findall(r"(?ms)^={70}\nERROR: .*?(?=^={70}$|\Z)", text)
    errors += re.findall(r"(?ms)^_+ [^\n]* _+\nTraceback .*?(?=^_+ [^\n]* _+$|^=|\Z)", reports)  # --tb=native
    in_reports = (_IN_PYTEST_REPORT + _NOT_HANDLED, _IN_PYTEST_SUMMARY, *_IN_JAVASCRIPT_TEST)
    causes = chain(_found(in_reports, reports), _found((_IN_TRACEBACK,), "".join(errors)))
    # Such an error is what the code under test did. pytest's summary may cut it short.
    generated = set(_found((_IN_GENERATED_CODE,), text))
    return next(
        (each for each in causes if not any(own.startswith(each.rstrip(".")) for own in generated)), None
    )


def _found(patterns: tuple[str, ...], text: str) -> Iterator[str]:
    return (found[1].strip()[:_MAX_PHRASE] for pattern in patterns for found in re.finditer(pattern, text))
