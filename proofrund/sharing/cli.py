"""Defines the `push` and `pull` commands."""

import os

import click

from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message
from proofrund.sharing import messages


@click.command()
@click.argument("remote", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False),
    help="Write them to this file instead, for `gate --evidence`.",
)
def push(remote: str | None, output: str | None) -> Message:
    """Send your recent receipts to a git remote, by default origin.

    No output, local path or digest of a secret goes with them.
    """
    if output in ("", "-"):
        raise click.BadParameter("it must name a file", param_hint="--output")
    if output and remote:
        raise click.UsageError("give REMOTE or --output FILE, not both")
    return messages.Push(os.fsencode(remote or "origin"), os.fsencode(output) if output else None)


@click.command()
@click.argument("remote", required=False)
def pull(remote: str | None) -> Message:
    """Fetch everyone's receipts from a git remote, by default origin.

    They count once you trust their key.
    """
    return messages.Pull(os.fsencode(remote or "origin"))


COMMANDS = [Listed(push, Section.EVIDENCE), Listed(pull, Section.EVIDENCE)]
