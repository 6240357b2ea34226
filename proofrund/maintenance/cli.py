"""Defines the `gc` command. The client defines `doctor`, since that starts by examining the client."""

import click

from proofrund.kernel.options import Listed, Section
from proofrund.maintenance import messages
from proofrund.protocol import Message


@click.command()
def gc() -> Message:
    """Free stored data that no status or open fix needs. Never a record."""
    return messages.CollectGarbage()


COMMANDS = [
    Listed(gc, Section.SET_UP),
]
