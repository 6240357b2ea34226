"""Builds an agent's prompt. It includes evidence from runs, but never an earlier agent's reasoning."""

from collections.abc import Sequence

_TEST = """\
Write a regression test for the bug below. Do not fix the bug.

This command must fail on the present source because of the bug, and pass once it is fixed:

    {repro}

Change only test files, and only add to them. Changes to anything else are discarded, tests inside source
files included. So are changes to a file that loses or alters a line other than an import, or gains one in
the middle of an old test.
"""
_FIX = """\
Fix the bug below. A regression test for it is already there, and this command must pass:

    {repro}

Change only source files. The tests are frozen: changes to them are discarded.
"""
_SUITES = "\nThese must keep passing:\n\n{suites}\n"
_BUG = "\nYour work is judged by running these commands, not by what you say.\n\n# The bug\n\n{bug}\n"
_EVIDENCE = """
# The last attempt

It was not accepted, and its changes have been taken back:

{reasons}
"""


def prompt(for_test: bool, bug: str, commands: Sequence[str], reasons: Sequence[str], output: str) -> str:
    repro, *suites = commands
    parts = [(_TEST if for_test else _FIX).format(repro=repro)]
    if suites and not for_test:
        parts.append(_SUITES.format(suites="\n".join(f"    {suite}" for suite in suites)))
    parts.append(_BUG.format(bug=bug.strip()))
    if reasons:
        parts.append(_EVIDENCE.format(reasons="\n".join(f"- {reason}" for reason in reasons)))
    if reasons and output:
        parts.append(f"\nThe end of the output:\n\n{output}")
    return "".join(parts)
