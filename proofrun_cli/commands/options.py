"""Options that several commands take."""

import os
from collections.abc import Callable
from typing import TypeVar

import click

from proofrun_cli.commands.shared import utf8_text
from proofrund.core import durations

Function = TypeVar("Function", bound=Callable[..., object])


def seconds(flag: str, help: str, default: float = 0) -> Callable[[Function], Function]:
    """Zero stands for "not given", so an option with another default refuses it."""

    def duration(typed: str | float) -> float:
        given = durations.seconds_in(str(typed))
        if given is None or (default and not given):
            raise click.BadParameter(durations.ADVICE)
        return given

    return click.option(flag, type=duration, default=default, metavar="SECONDS", help=help)


def jobs(help: str = "Run N checks at a time.") -> Callable[[Function], Function]:
    return click.option("-j", "--jobs", type=click.IntRange(1, 256), default=1, metavar="N", help=help)


def repeatable(flag: str, name: str, metavar: str, help: str) -> Callable[[Function], Function]:
    return click.option(
        flag, name, type=utf8_text, multiple=True, metavar=metavar, help=f"{help} Repeatable."
    )


def _enter(ctx: click.Context, param: click.Parameter, path: str | None) -> None:
    if path and not ctx.resilient_parsing:
        os.chdir(path)


check_timeout = seconds(
    "--timeout", "End a check after this long, as a FAIL. The default is the check's own `timeout`, or none."
)
directory = click.option(
    "--dir",
    type=click.Path(exists=True, file_okay=False),
    callback=_enter,
    expose_value=False,
    help="Act as if started in this folder.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Say what would run; run and write nothing.")
expect_failure = click.option(
    "--expect-failure", type=utf8_text, metavar="REGEX|timeout", help="How the repro fails on this bug."
)
repro = click.option(
    "--repro", type=utf8_text, required=True, metavar="CMD", help="Fails while the bug is there."
)
sandbox = click.option("--sandbox", is_flag=True, help="Verify under bubblewrap, with no network or key.")
suites = repeatable("--suite", "suites", "CMD", "Must not regress. By default, the required checks.")
yes = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
