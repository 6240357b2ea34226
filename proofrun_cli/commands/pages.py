"""Evidence to look at."""

import click

from proofrun_cli.commands.shared import json_option, send
from proofrund import protocol


@click.command()
@json_option
def report(as_json: bool) -> int:
    """Show each check with the details of its run."""
    return send(protocol.Report(as_json))


@click.command()
def ui() -> None:
    """Serve a live, read-only page on this machine."""
