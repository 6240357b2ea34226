"""Defines the `guard` command."""

import os

import click

from proofrund.guards.messages import RunGuards
from proofrund.kernel.options import Listed, Section, json_option, utf8_text
from proofrund.protocol import Message


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True), metavar="[FILE]...")
@click.option("--base", type=utf8_text, metavar="REV", help="Judge what changed since REV, not since HEAD.")
@click.option("--all", "whole", is_flag=True, help="Judge every line, changed or not.")
@json_option
def guard(files: tuple[str, ...], base: str | None, whole: bool, as_json: bool) -> Message:
    """Run the config's guards on the changed lines.

    It exits 1 if a guard flags a line, fails one of its examples, or cannot tell.
    """
    if whole and base:
        raise click.UsageError("--all and --base exclude each other")
    return RunGuards(tuple(map(os.fsencode, files)), base, whole, as_json)


COMMANDS = [Listed(guard, Section.GATES)]
