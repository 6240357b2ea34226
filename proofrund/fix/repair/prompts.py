"""Builds an agent's prompt, and finds the risks that its reply names.

A prompt has evidence from runs and a fresh agent's diagnosis, but never the failed agent's own reasoning.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MAX_RISKS_LENGTH = 1500

_TEST = """\
Write a regression test for the bug below. Do not fix the bug.

{goal}

Change only test files, and only add to them: a new test, a row in a table of cases, or an assertion in an old
test. Changes to anything else are discarded, and so are tests inside source files, except Rust's unit tests.
So are changes to a file that loses or alters a line other than an import, or gains more than assertions in
the middle of an old test.
"""
_WITH_REPRO = """\
This command must fail on the present source because of the bug, and pass once it is fixed:

{commands}"""
_WITHOUT_REPRO = """\
Your test must fail on the present source because of the bug, and pass once it is fixed. It must compile and
import, and one of these commands must run it:

{commands}"""
_FIX = """\
Fix the bug below. A regression test for it is already there, and this command must pass:

{repro}

Change only source files. The tests are frozen: changes to them are discarded. Remove the cause for every
input, and not only for those in the test.

These must keep passing:

{suites}
"""
_TASK = """\
Do the task below. Afterwards, these commands must pass:

{checks}

Add tests for what you add. The tests that are there now are also run as they were, and must still pass.
Changes to .proofrun.yml are discarded.
"""
_EVERY_CHANGE = """
Make the smallest patch that does this: no refactoring, reformatting or unrelated change. Your work is judged
by running these commands, not by what you say. End your reply with a line that starts with "Remaining risks:"
and says what could still be wrong or is untested.
"""
_DIAGNOSIS = """\
Diagnose why another agent's attempt at the work below was not accepted. Do not edit any file: changes are
discarded. The files in this folder hold that attempt.

Reply in a few sentences with the cause and what the next attempt should do. It starts again without these
changes, and gets your reply.

# What it was asked to do

{asked}
"""
_RISKS_HEADING = re.compile(
    r"(?im)^[#*_ \t-]*(?:\w+ )?risks?(?: \w+)?[*_ ]*(?::(?:[*_]+(?=\s))?|\r?$)",
)


class Failure(NamedTuple):
    """What is known about the last attempt."""

    reasons: Sequence[str]
    output: str
    diagnosis: str = ""


def for_test(commands: Sequence[str], has_repro: bool) -> str:
    goal = (_WITH_REPRO if has_repro else _WITHOUT_REPRO).format(commands=_indented(commands))
    return _TEST.format(goal=goal)


def for_fix(repro: str, suites: Sequence[str]) -> str:
    return _FIX.format(repro=_indented([repro]), suites=_indented(suites))


def for_task(checks: Sequence[str]) -> str:
    return _TASK.format(checks=_indented(checks))


def section(heading: str, text: str) -> str:
    return f"\n# {heading}\n\n{text.strip()}\n" if text.strip() else ""


def to_edit(instructions: str, subject: str, last: Failure | None) -> str:
    """`subject` is the section with the bug report or the task."""
    prompt = instructions + _EVERY_CHANGE + subject
    if not last:
        return prompt
    return (
        prompt
        + _evidence("It was not accepted, and its changes have been taken back:", last)
        + section("Another agent's diagnosis, which may be wrong", last.diagnosis)
    )


def to_diagnose(instructions: str, subject: str, last: Failure, diff: str) -> str:
    asked = "\n".join(f"> {line}".rstrip() for line in instructions.splitlines())
    return (
        _DIAGNOSIS.format(asked=asked)
        + subject
        + _evidence("It was not accepted:", last)
        + section("Its changes", diff or "It changed nothing that it was allowed to change.")
    )


def risks_in(reply: str) -> str:
    """Returns what follows the reply's last heading about risks, or "" if it has none."""
    starts = [heading.end() for heading in _RISKS_HEADING.finditer(reply)]
    risks = reply[starts[-1] :].strip() if starts else ""
    return risks if len(risks) <= _MAX_RISKS_LENGTH else risks[:_MAX_RISKS_LENGTH] + "…"


def _evidence(lead: str, last: Failure) -> str:
    reasons = "\n".join(f"- {reason}" for reason in last.reasons)
    output = f"\n\nThe end of the output:\n\n{last.output}" if last.output else ""
    return section("The last attempt", f"{lead}\n\n{reasons}{output}")


def _indented(lines: Sequence[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)
