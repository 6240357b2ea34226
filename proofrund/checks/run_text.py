"""Formats the headings and notices that are printed before and after a run."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress

from proofrund.checks import added_arguments, populations, reasons
from proofrund.checks.receipts import RunOutcome
from proofrund.kernel.context import context_text
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.runner.artifacts import left_out_notice
from proofrund.kernel.runner.command import Command, PartialCommand
from proofrund.kernel.runner.environment import split_narrowing
from proofrund.kernel.text import command_line, printable
from proofrund.kernel.worktree import Project

_FILES_NAMED = 10
_LONG_RUN_SECONDS = 5


def heading(name: str, command: Command, env: Mapping[str, str]) -> str:
    argv = Redactor({**env, **command.env}).argv(command.argv)
    return f"\n=== {printable(name)}: {command_line(argv)} ===\n"


def notices_before(project: Project, name: str, command: Command, env: Mapping[str, str]) -> str:
    inherited, narrowing = split_narrowing(env)
    # Values are not printed: options such as --db-password hold secrets that redaction would miss.
    lines = [
        f"{'part of ' if variable in inherited else ''}{variable} can narrow which tests run, "
        f"so it was kept from {printable(name)}; set it in the check's `env` if it is meant"
        for variable in narrowing
        if variable not in command.env and not command.image
    ]
    if command.each and not any("{}" in word for word in command.argv):
        lines.append(f"the command of {printable(name)} has no {{}}, so it is not told which item to check")
    if isinstance(command, PartialCommand):
        return _notices(lines)
    if name in project.commands and not project.declared(name, command):
        lines.append(f"this is not the command declared for {printable(name)}, so it will not count for it")
    if (seconds := _usual_seconds(project, name, command)) >= _LONG_RUN_SECONDS:
        minutes = f"{seconds // 60}m " if seconds >= 60 else ""
        lines.append(f"{printable(name)} usually takes {minutes}{seconds % 60}s")
    return _notices(lines)


def _usual_seconds(project: Project, name: str, command: Command) -> int:
    """Returns the median of the last passing runs. Until one passes, it goes by the last run that ended."""
    durations = []
    with suppress(ProofRunError, OSError), project.worktree.log.evidence() as (history, _):
        durations = sorted(history.durations(project.name, name, command.invocation))
        runs = None if durations else history.runs(project.name, name, command.invocation)
        if runs and runs.latest.failure != "timeout":
            durations = [runs.latest.duration_ms]
    return round(durations[len(durations) // 2] / 1000) if durations else 0


def about_added_arguments(command: Command) -> str:
    if not added_arguments.keeps_them(command.argv):
        return ""
    return _notices(
        ["make takes these arguments as its own; to give them to the tests, type the whole command"]
    )


def still_pass(name: str) -> str:
    whole = printable(command_line(["proofrun", "run", name]))
    return _notices([f"{printable(name)} is still PASS from its last whole run; to test that again: {whole}"])


def notices_after(outcome: RunOutcome) -> str:
    receipt, lines = outcome.receipt, []
    if outcome.results_problem:
        lines.append(outcome.results_problem)
    elif receipt.failure in ("no tests ran", "tests failed", "tests cut short"):
        lines.append(f"exit 0, but {receipt.failure}; `results: exit-code` judges a check by its exit code")
    if outcome.artifacts_left_out:
        lines.append(left_out_notice(outcome.artifacts_left_out))
    if outcome.set_aside:
        lines.append(f"{outcome.set_aside}; it was set aside, and a new one begins with this run")
    if outcome.not_recorded:
        lines.append(f"nothing was recorded: {failure(outcome.not_recorded)}")
        if not receipt.passed and not receipt.partial:
            lines.append("`proofrun status` does not know of this failure, and may show an earlier PASS")
    elif receipt.partial:
        lines.append(f"this run is partial, so it does not count for {printable(receipt.check)}")
    elif outcome.stale_at_birth:
        cause = (
            reasons.cannot_read(outcome.unreadable, _FILES_NAMED)
            if outcome.unreadable
            else reasons.disturbance(receipt, _FILES_NAMED)
        )
        name = printable(receipt.check)
        lines.append(f"this run of {name} is already STALE: {cause}; see `proofrun why {shlex.quote(name)}`")
    elif outcome.unsettled:
        lines.append(f"this run is already STALE: {context_text.summary(outcome.unsettled)}")
    return _notices(lines)


def last_line(outcome: RunOutcome) -> str:
    receipt = outcome.receipt
    notes = "".join(f" ({note})" for note in (reasons.result(receipt), populations.account(receipt)) if note)
    return f"{printable(receipt.check)}: {reasons.word(receipt)}{notes}\n"


def not_run(name: str, need: str) -> str:
    return f"\n{printable(name)}: not run ({unmet_need(printable(need))})\n"


def unmet_need(need: str) -> str:
    return f"it needs {need}, which did not earn a PASS"


def running_again(name: str) -> str:
    return _notices([f"running {printable(name)} again: another check changed what its PASS rested on"])


def still_outdated(names: Sequence[str]) -> str:
    return _notices(
        [
            f"{name} is still STALE, since what it rests on keeps changing; if another check builds that, "
            f"name it in the `needs` of {name}; see `proofrun why {shlex.quote(name)}`"
            for name in map(printable, names)
        ]
    )


def _notices(lines: list[str]) -> str:
    return "".join(f"proofrun: {line}\n" for line in lines)


def project_heading(top: Project, project: Project) -> str:
    """Returns the heading that goes before a project's runs, or "" for the top project."""
    return "" if project.folder == top.folder else f"\nIn {printable(project.name or '.')}/\n"
