"""Defines the commands `fix drive`, `fix apply` and `fix deliver`."""

import os
from typing import Any

import click

from proofrund.fix import messages
from proofrund.fix.records import Terms
from proofrund.kernel import options
from proofrund.kernel.options import json_option, utf8_text
from proofrund.protocol import Message

_MAX_BUG_BYTES = 1 << 20
_AGENT_SECONDS = 1800


def _bug_report(value: str) -> str:
    if not value.startswith("@"):
        return utf8_text(value)
    try:
        with open(value[1:], encoding="utf-8-sig") as file:
            text = file.read(_MAX_BUG_BYTES + 1)
    except (OSError, UnicodeError) as error:
        raise click.BadParameter(f"cannot read {value[1:]} as UTF-8 text: {error}") from None
    if len(text) > _MAX_BUG_BYTES:
        raise click.BadParameter(f"{value[1:]} is over 1 MiB")
    return utf8_text(text)


@click.command()
@click.option("--bug", type=_bug_report, required=True, metavar="TEXT|@FILE", help="The bug report.")
@click.option(
    "--agent", type=utf8_text, required=True, metavar="CMD", help="Gets its prompt on standard input."
)
@click.option(
    "--repro", type=utf8_text, metavar="CMD", help="Fails on the bug. By default, the agent's new tests."
)
@options.suites
@click.option(
    "--max-repairs", type=click.IntRange(0, 100), default=3, show_default=True, help="Further tries."
)
@options.seconds("--timeout", "For each command (600), and for the agent (1800).")
@options.seconds("--agent-timeout", "For the agent alone.")
@options.repeatable("--test-glob", "test_globs", "GLOB", "More test files.")
@options.repeatable("--pass-env", "pass_env", "NAME", "A secret-looking variable for the repro and suites.")
@options.expect_failure
@click.option("--output", type=os.fsencode, metavar="DIR", help="Where to leave the evidence package.")
@options.sandbox
@options.dry_run
@json_option
@options.directory
def drive(
    timeout: float,
    agent_timeout: float,
    test_globs: tuple[str, ...],
    pass_env: tuple[str, ...],
    expect_failure: str | None,
    as_json: bool,
    **job: Any,
) -> Message:
    """Have an agent write a test and a fix in isolation. The exit code is the verdict's."""
    terms = Terms(timeout or Terms().timeout, test_globs, pass_env=pass_env, expect_failure=expect_failure)
    seconds = agent_timeout or timeout or _AGENT_SECONDS
    return messages.FixDrive(terms=terms, agent_timeout=seconds, json=as_json, **job)


@click.command()
@options.yes
@options.directory
def apply(yes: bool) -> Message:
    """Write a VERIFIED patch into your files, if they still are what was copied."""
    return messages.FixApply(yes)


@click.command()
@click.option("--branch", type=utf8_text, metavar="NAME", help="By default, proofrun/fix-ID.")
@click.option("--pr", is_flag=True, help="Push the branch, and open a pull request with gh.")
@click.option("--remote", default="origin", show_default=True, metavar="NAME")
@options.yes
@options.directory
def deliver(branch: str | None, pr: bool, remote: str, yes: bool) -> Message:
    """Put exactly the VERIFIED content on a new branch. Your checkout stays as it is."""
    return messages.FixDeliver(branch, pr, os.fsencode(remote), yes)
