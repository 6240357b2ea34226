"""Defines the `canary` command and its options."""

import math
import os

import click

from proofrund.canary import messages
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section, check_names, json_option, utf8_text
from proofrund.protocol import Message


@click.command()
@click.argument("name", shell_complete=check_names)
@click.argument("more_data", nargs=-1, metavar="")
@click.option(
    "--base", type=utf8_text, metavar="REV", help="Mutate the lines changed since REV. The default is HEAD."
)
@click.option(
    "--data", multiple=True, metavar="FILE...", help="Corrupt these CSV or DuckDB files, instead of code."
)
@options.seconds("--budget", "Stop after this long. If attempts are left, it cannot tell.")
@click.option(
    "--min-caught",
    type=click.FloatRange(0, 1),
    default=0,
    metavar="FRACTION",
    help="The share of attempts that must be caught. By default one is enough.",
)
@click.option(
    "--expect-dead",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help="Exit 0 only if exactly N tests cannot fail.",
)
@options.jobs("Try N attempts at a time.")
@json_option
def canary(
    name: str,
    more_data: tuple[str, ...],
    base: str | None,
    data: tuple[str, ...],
    budget: float,
    min_caught: float,
    expect_dead: int | None,
    jobs: int,
    as_json: bool,
) -> Message:
    """Break things in a scratch copy, to prove that a check can fail.

    Exits 0 if it can, 1 if the canary is dead, and 2 if it cannot tell.
    """
    if more_data and not data:
        raise click.UsageError("give one check's name; data files go after --data")
    if data and base:
        raise click.UsageError("--base chooses lines of code, so it does not go with --data")
    if math.isnan(min_caught):
        raise click.UsageError("--min-caught must be a number from 0 to 1")
    files = tuple(map(os.fsencode, (*data, *more_data)))
    return messages.Canary(os.fsencode(name), base, files, budget, min_caught, jobs, as_json, expect_dead)


COMMANDS = [
    Listed(canary, Section.GATES, usage_exit_code=2),
]
