"""Defines the `fix` commands and their options."""

import os
from pathlib import Path
from typing import Any

import click

from proofrund.fix import messages
from proofrund.fix.records import Terms
from proofrund.fix.repair.cli import apply, deliver, drive
from proofrund.fix.rules import USAGE_EXIT_CODE
from proofrund.fix.scenario_option import refuse_both, scenario_option
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section, json_option, utf8_text
from proofrund.protocol import Message


@click.group()
def fix() -> None:
    """Prove a bug fix, or have an agent make one.

    The bug must be seen, now pass, break nothing, and come back without the fix, which must be general.

    Exit codes: 0 VERIFIED, 1 FAILED, 2 PARTIALLY VERIFIED, 3 UNVERIFIED or STALE, 4 BLOCKED, 64 usage.
    """


@fix.command()
@click.option("--repro", type=utf8_text, metavar="CMD", help="Fails while the bug is there.")
@scenario_option
@options.suites
@click.option("--base", type=utf8_text, metavar="REV", help="The fix is already written; REV has the bug.")
@options.seconds("--timeout", "For each command. The default is 600.", default=600)
@options.repeatable(
    "--test-glob", "test_globs", "GLOB", "More test files; with a leading !, source after all."
)
@options.repeatable("--require-env", "require_env", "NAME", "A variable that must be set. It is passed on.")
@options.repeatable("--require-tool", "require_tools", "TOOL", "A program that must be on PATH.")
@options.repeatable("--pass-env", "pass_env", "NAME", "A secret-looking variable that the commands may have.")
@click.option("--no-shell", is_flag=True, help="Split commands into words, and use no shell.")
@options.repeatable(
    "--allow-exe", "allow_exe", "EXE", "With --no-shell, a program that commands may start with."
)
@options.expect_failure
@options.image
@options.setup
@options.dry_run
@options.directory
def init(
    repro: str | None,
    scenario: messages.ScenarioFile | None,
    suites: tuple[str, ...],
    base: str | None,
    no_shell: bool,
    dry_run: bool,
    **terms: Any,
) -> Message:
    """Snapshot the unfixed code and see the bug. Exits 0 if it was reproduced."""
    refuse_both(repro, scenario)
    if not repro and not scenario:
        raise click.UsageError("give --repro CMD or --scenario FILE")
    if terms["allow_exe"] and not no_shell:
        raise click.UsageError("--allow-exe needs --no-shell, since a shell can start anything")
    return messages.FixInit(repro or "", suites, Terms(**terms), base, no_shell, dry_run, scenario)


@fix.command()
@click.option(
    "--reruns", type=click.IntRange(1, 1000), default=3, show_default=True, help="Runs of the repro."
)
@click.option("--canary", is_flag=True, help="Mutate the fix's lines, and list what the repro misses.")
@click.option("--no-revert", is_flag=True, help="Do not try the repro without the fix.")
@click.option(
    "--accept-test-change", "waiver", type=utf8_text, metavar="REASON", help="Waive the frozen tests."
)
@click.option(
    "--accept-narrow",
    "narrow_waiver",
    type=utf8_text,
    metavar="REASON",
    help="Waive the findings that the fix is not general. Only at a terminal.",
)
@options.seconds("--timeout", "For each command. The default is that of `fix init`.")
@options.sandbox
@options.dry_run
@json_option
@options.directory
def check(as_json: bool, **job: Any) -> Message:
    """Try the fix, and give the verdict."""
    return messages.FixCheck(json=as_json, **job)


@fix.command()
@json_option
@options.directory
def status(as_json: bool) -> Message:
    """Give the verdict again, or STALE once files have changed."""
    return messages.FixStatus(as_json)


@fix.command("list")
@options.directory
def list_fixes() -> Message:
    """Show every fix opened here, and every check of it."""
    return messages.FixList()


@fix.command()
@options.directory
def close() -> Message:
    """Stop showing the open fix in statuses and prompts. Its records stay."""
    return messages.FixClose()


@fix.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@options.directory
def export(folder: Path) -> Message:
    """Write the open fix's evidence to a new, signed folder. Exits 0 whatever the verdict."""
    return messages.FixExport(os.fsencode(folder))


@fix.command()
@click.argument("evidence", metavar="DIR|REPORT", type=click.Path(exists=True, allow_dash=True))
@click.option(
    "--key", "keys", multiple=True, metavar="KEY", help="A trusted public key, or a file of them. Repeatable."
)
def validate(evidence: str, keys: tuple[str, ...]) -> Message:
    """Recompute the signatures and verdict of a package or a --json report. Exits 0 if valid, else 3."""
    return messages.FixValidate(os.fsencode(evidence), tuple(map(os.fsencode, keys)))


for _command in (drive, apply, deliver):
    fix.add_command(_command)

COMMANDS = [
    Listed(fix, Section.GATES, USAGE_EXIT_CODE),
]
