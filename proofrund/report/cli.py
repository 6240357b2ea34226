"""Defines the `report` and `log` commands."""

import os

import click

from proofrund.checks.messages import Report
from proofrund.kernel.options import Listed, Section, json_option
from proofrund.protocol import Message
from proofrund.report import messages


@click.command()
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    metavar="FILE",
    help="Write one self-contained web page; - prints it.",
)
def report(as_json: bool, markdown: bool, html: str | None) -> Message:
    """Show each check with the details of its run."""
    if as_json + markdown + (html is not None) > 1:
        raise click.UsageError("choose one of --json, --markdown and --html")
    if html is not None:
        return messages.HtmlReport(None if html == "-" else os.fsencode(html))
    return messages.MarkdownReport() if markdown else Report(as_json)


@click.group(invoke_without_command=True)
@click.option("-n", "--last", type=click.IntRange(min=1), metavar="N", help="Show only the last N records.")
def log(last: int | None) -> Message:
    """Show, locate or verify this worktree's signed log."""
    return messages.LogList(last)  # click uses this only if no subcommand follows


@log.command()
def path() -> Message:
    """Print where the log is."""
    return messages.LogPath()


@log.command()
def verify() -> Message:
    """Check the chain, its signatures and its head note. Exits 3, naming the first bad record."""
    return messages.LogVerify()


COMMANDS = [
    Listed(report, Section.EVIDENCE),
    Listed(log, Section.EVIDENCE),
]
