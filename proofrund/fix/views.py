"""Formats fixes as text for the terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from proofrund.fix.comparison import results
from proofrund.fix.index import Fix
from proofrund.fix.records import REPRO, FixRun, FixStep, Stage
from proofrund.fix.report import STALE, FixReport
from proofrund.fix.rules import BLOCKED, FAILED, VERIFIED
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.results.outcomes import TERMINAL_CODES
from proofrund.kernel.text import command_line, in_image, printable, some_of, test_counts

if TYPE_CHECKING:
    from proofrund.fix.signed_reports import ListedFix

_ANSI = {VERIFIED.value: "32", FAILED.value: "31", BLOCKED.value: "31"}
_MARKS = {True: "yes", False: "no", None: "?"}
_TAIL_LINES = 25


def coloured(verdict: str, colour: bool) -> str:
    return f"\x1b[1;{_ANSI.get(verdict, '33')}m{verdict}\x1b[0m" if colour else verdict


def command_name(index: int) -> str:
    return "repro" if index == REPRO else f"suite {index}"


def commands_text(commands: Sequence[Command], has_repro: bool = True) -> str:
    lines = [f"{command_name(n):<9}{command_line(c.argv)}\n{_place(c)}" for n, c in enumerate(commands)]
    return "".join(lines if has_repro else lines[REPRO + 1 :])


def _place(command: Command) -> str:
    return f"{'':<9}{in_image(command.image, command.setup)}\n" if command.image else ""


def set_aside_text(why: str) -> str:
    return f"proofrun: {why}; it was set aside, and a new one begins with this fix\n"


def stage_start(stage: Stage, command: int) -> str:
    return f"  {stage:<17}{command_name(command):<9}"


def stage_end(run: FixRun) -> str:
    tests = results(run)
    counts = test_counts(tests.passed_count, tests.failed_count, tests.skipped_count)
    parts = f"exit {run.exit_code}, {run.duration_ms}ms", run.failure, counts
    return f"{'pass' if run.passed else 'fail'} ({', '.join(filter(None, parts))})\n"


def output_tail(output: bytes) -> str:
    lines = re.sub(TERMINAL_CODES, b"", output).expandtabs().splitlines()[-_TAIL_LINES:]
    return "".join(f"    | {printable(line[:300])}\n" for line in lines)


def verdict_text(report: FixReport, colour: bool) -> str:
    heading = coloured(report.verdict, colour)
    if report.verdict == STALE:
        lines = [f"{heading} (the last check said {report.last_verdict.lower()})"]
    else:
        lines = [heading]
        lines += [f"  - {printable(reason)}" for reason in report.reasons]
        lines += [f"  {_MARKS[holds]:<4}{condition}" for condition, holds in report.conditions.items()]
        lines += [f"  note: {printable(risk)}" for risk in report.risks]
        for work, words in (report.agent_risks or {}).items():
            lines.append(f"  the agent's own words on the risks of its {work}, which are no evidence:")
            lines += [f"    > {printable(line)}" for line in words.splitlines()]
    return "\n".join([*lines, f"Next: {report.next_step}", ""])


def list_text(fixes: Sequence["ListedFix"]) -> str:
    lines = []
    for opened, outcomes, is_open in fixes:
        repro = command_line(opened.commands[REPRO].argv)
        lines.append(f"{opened.fix}  {'open' if is_open else 'closed':<7}{repro}")
        lines += [
            f"  check {number} on {check.fingerprint.tree[:12]}: {printable(outcome)}"
            for number, (check, outcome) in enumerate(outcomes, 1)
        ] or ["  not checked"]
    return "\n".join([*lines, ""]) if lines else "no fix has been opened here\n"


def step_text(step: FixStep) -> str:
    discarded = f"  discarded: {printable(some_of(step.discarded, limit=20))}\n" if step.discarded else ""
    return f"{discarded}{step.phase}{f': {printable(step.note)}' if step.note else ''}\n"


def attempts_text(fix: Fix) -> str:
    """Lists the outcome of each try of a repair, if there was more than one."""
    lines = [f"try {number}: {printable(check.outcome)}\n" for number, check in enumerate(fix.checks, 1)]
    return "".join(lines) if lines[1:] else ""


def edited_meanwhile_text(paths: Sequence[str]) -> str:
    return (
        f"Your own files changed meanwhile: {some_of(paths)}. The verdict is of the code as it was copied.\n"
        "If you did not change them, the agent wrote outside its copy.\n"
    )


def after_repair(
    report: FixReport, evidence: str, agent_ran: bool, edited_meanwhile: bool, command: str
) -> str:
    """Returns the next step to suggest after `command`, which is `fix drive` or `drive`."""
    if report.verdict == VERIFIED:
        ways = "proofrun fix deliver" if edited_meanwhile else "proofrun fix apply, or proofrun fix deliver"
        return f"read {evidence}/fix.diff, then {ways}"
    look = "read report.md and agent/ in the evidence" if agent_ran else "mend that"
    return f"{look}, then run proofrun {command} again"
