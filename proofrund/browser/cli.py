"""Defines the `browser` command and its options."""

import os

import click

from proofrund.browser import messages
from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message


@click.command()
@click.argument("file", type=click.Path())
@click.option(
    "--output", type=os.fsencode, metavar="DIR", help="Where to keep the screenshots, trace and logs."
)
def browser(file: str, output: bytes | None) -> Message:
    """Start your app, and play a scenario against it in Chromium.

    Exits 1 if an assertion failed, and 2 if it cannot tell, as when the app did not start or an element was
    not found.
    """
    return messages.Browser(os.fsencode(file), output)


COMMANDS = [
    Listed(browser, Section.EVERY_DAY, usage_exit_code=2),
]
