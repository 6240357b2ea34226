"""Defines the commands `fix drive`, `fix apply` and `fix deliver`."""

import os
from collections.abc import Callable
from typing import Any

import click
from msgspec.structs import replace

from proofrund.fix import messages
from proofrund.fix.records import Terms
from proofrund.fix.repair.presets import PRESETS
from proofrund.fix.scenario_option import refuse_both, scenario_option
from proofrund.kernel import options
from proofrund.kernel.options import Function, json_option, utf8_text
from proofrund.protocol import Message

_MAX_TEXT_BYTES = 1 << 20
_AGENT_SECONDS = 1800


def text_or_file(value: str) -> str:
    if not value.startswith("@"):
        return utf8_text(value)
    try:
        with open(value[1:], encoding="utf-8-sig") as file:
            text = file.read(_MAX_TEXT_BYTES + 1)
    except (OSError, UnicodeError) as error:
        raise click.BadParameter(f"cannot read {value[1:]} as UTF-8 text: {error}") from None
    if len(text) > _MAX_TEXT_BYTES:
        raise click.BadParameter(f"{value[1:]} is over 1 MiB")
    return utf8_text(text)


_LOOP_OPTIONS: list[Callable[[Any], Any]] = [
    click.option(
        "--agent",
        type=utf8_text,
        required=True,
        metavar="NAME|CMD",
        help=f"{', '.join(PRESETS)}, or a command that reads its prompt from standard input.",
    ),
    click.option(
        "--max-repairs", type=click.IntRange(0, 100), default=3, show_default=True, help="Further tries."
    ),
    options.seconds("--timeout", "For each command (600), and for the agent (1800)."),
    options.seconds("--agent-timeout", "For the agent alone."),
    options.repeatable("--test-glob", "test_globs", "GLOB", "More test files."),
    options.repeatable("--pass-env", "pass_env", "NAME", "A secret-looking variable for the tests."),
    click.option("--output", type=os.fsencode, metavar="DIR", help="Where to leave the evidence package."),
    options.sandbox,
    options.dry_run,
    json_option,
    options.directory,
]


def loop_options(command: Function) -> Function:
    """Adds the options that `fix drive` and `drive` share."""
    for option in reversed(_LOOP_OPTIONS):
        command = option(command)
    return command


def loop_fields(
    timeout: float,
    agent_timeout: float,
    test_globs: tuple[str, ...],
    pass_env: tuple[str, ...],
    as_json: bool,
    expect_failure: str | None = None,
    image: str = "",
    setup: str = "",
    **job: Any,
) -> dict[str, Any]:
    """Returns the message's fields for these options."""
    terms = Terms(timeout or Terms().timeout, test_globs, pass_env=pass_env, expect_failure=expect_failure)
    terms = replace(terms, image=image, setup=setup)
    seconds = agent_timeout or timeout or _AGENT_SECONDS
    return {"terms": terms, "agent_timeout": seconds, "json": as_json, **job}


@click.command()
@click.option("--bug", type=text_or_file, required=True, metavar="TEXT|@FILE", help="The bug report.")
@click.option(
    "--repro", type=utf8_text, metavar="CMD", help="Fails on the bug. By default, the agent's new tests."
)
@scenario_option
@options.suites
@options.expect_failure
@options.image
@options.setup
@loop_options
def drive(**given: Any) -> Message:
    """Have an agent write a test and a fix in isolation. The exit code is the verdict's."""
    refuse_both(given["repro"], given["scenario"])
    return messages.FixDrive(**loop_fields(**given))


@click.command()
@options.yes
@options.directory
def apply(yes: bool) -> Message:
    """Write a VERIFIED patch into your files, if they still are what was copied."""
    return messages.FixApply(yes)


@click.command()
@click.option("--branch", type=utf8_text, metavar="NAME", help="By default, proofrun/fix-ID or task-ID.")
@click.option("--pr", is_flag=True, help="Push the branch, and open a pull request with gh.")
@click.option("--remote", default="origin", show_default=True, metavar="NAME")
@options.yes
@options.directory
def deliver(branch: str | None, pr: bool, remote: str, yes: bool) -> Message:
    """Put exactly the VERIFIED content on a new branch. Your checkout stays as it is."""
    return messages.FixDeliver(branch, pr, os.fsencode(remote), yes)
