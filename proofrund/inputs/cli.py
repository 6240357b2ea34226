"""Defines the `inputs` command and its options."""

import os

import click

from proofrund.inputs import messages
from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section, check_names
from proofrund.protocol import Message


@click.command()
@click.argument("name", shell_complete=check_names)
@click.option("--write", is_flag=True, help="Put the proposed patterns in the config.")
@options.seconds("--timeout", "Give up after this long. The default is five times the check's own `timeout`.")
def inputs(name: str, write: bool, timeout: float) -> Message:
    """Trace the files that a check reads, and propose or audit its `inputs`.

    Exits 1 if it read a file outside its declared `inputs`, and 2 if it cannot tell.
    """
    return messages.Inputs(os.fsencode(name), write, timeout)


COMMANDS = [
    Listed(inputs, Section.SET_UP, usage_exit_code=2),
]
