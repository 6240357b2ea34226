"""Defines the options that the features' `cli` modules share, and how a command is listed in the help.

A feature's click command only parses. It returns a message, which the client then sends.
"""

import os
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple, TypeVar

import click

from proofrund.kernel.config import durations, image_names

Function = TypeVar("Function", bound=Callable[..., object])


class Section(StrEnum):
    """The parts of `proofrun --help`, in order."""

    EVERY_DAY = "Every day"
    GATES = "Agents, commits and CI"
    EVIDENCE = "Evidence"
    LIVE = "Live status"
    SET_UP = "Set-up"


class Listed(NamedTuple):
    """A top-level command. Each feature's `cli` module lists its own in `COMMANDS`."""

    command: click.Command
    section: Section | None
    """None for a hidden command."""
    usage_exit_code: int = 1
    """The default is 1 instead of click's 2, to match the Go version of ProofRun."""


def utf8_text(value: str) -> str:
    """Rejects an option value that is blank or not UTF-8, because the log holds only Unicode."""
    if not value.strip() or value != value.encode(errors="replace").decode():
        raise click.BadParameter("it must be UTF-8, and not empty")
    return value


def _image_name(value: str) -> str:
    if not image_names.is_image_name(value):
        raise click.BadParameter(image_names.ADVICE)
    return value


def check_names(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    """Completes a check's name. The client puts a function that lists them in `ctx.obj`."""
    return [name for name in (ctx.obj() if ctx.obj else ()) if name.startswith(typed)]


def seconds(flag: str, help: str, default: float = 0) -> Callable[[Function], Function]:
    """Returns a duration option. Zero means "not given", so an option with a nonzero default rejects it."""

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


def _change_directory(ctx: click.Context, param: click.Parameter, path: str | None) -> None:
    if path and not ctx.resilient_parsing:
        os.chdir(path)


check_timeout = seconds(
    "--timeout", "End a check after this long, as a FAIL. The default is the check's own `timeout`, or none."
)
directory = click.option(
    "--dir",
    type=click.Path(exists=True, file_okay=False),
    callback=_change_directory,
    is_eager=True,  # other options read files
    expose_value=False,
    help="Act as if started in this folder.",
)
dry_run = click.option("--dry-run", is_flag=True, help="Say what would run; run and write nothing.")
expect_failure = click.option(
    "--expect-failure", type=utf8_text, metavar="REGEX|timeout", help="How the repro fails on this bug."
)
image = click.option(
    "--image",
    type=_image_name,
    callback=lambda _, __, value: value or "",
    metavar="IMAGE",
    help="Run the repro and suites in this container image.",
)
setup = click.option(
    "--setup",
    type=utf8_text,
    callback=lambda _, __, value: value or "",
    metavar="CMD",
    help="Installs dependencies in the image, with the network on.",
)
sandbox = click.option("--sandbox", is_flag=True, help="Verify under bubblewrap, with no network or key.")
suites = repeatable("--suite", "suites", "CMD", "Must not regress. By default, the required checks.")
yes = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
