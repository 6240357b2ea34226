"""Defines the command `drive`."""

from typing import Any

import click

from proofrund.drive import messages
from proofrund.fix.repair.cli import loop_fields, loop_options, text_or_file
from proofrund.fix.rules import USAGE_EXIT_CODE
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message


@click.command()
@click.option("--task", type=text_or_file, required=True, metavar="TEXT|@FILE", help="What to do.")
@options.repeatable("--verifier", "verifiers", "CMD", "Must also pass, as in `gate`.")
@loop_options
def drive(**given: Any) -> Message:
    """Have an agent do a task in isolation, until the gate passes.

    `fix apply` or `fix deliver` then takes the patch. The exit codes are those of `fix`.
    """
    return messages.DriveTask(**loop_fields(**given))


COMMANDS = [Listed(drive, Section.GATES, USAGE_EXIT_CODE)]
