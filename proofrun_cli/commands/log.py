"""Reading and verifying the signed log."""

import os
from typing import TYPE_CHECKING

import click

from proofrund.core.text import counted

if TYPE_CHECKING:
    from proofrund.core.chain import Checked
    from proofrund.service.ledger import Ledger

BROKEN = 3


def _ledger() -> "Ledger":
    from proofrund.service.worktree import Worktree, find_root

    return Worktree(find_root(os.getcwdb())).ledger


def _judge(checked: "Checked") -> int:
    if checked.broken:
        click.echo(f"the log does not verify: {checked.broken}", err=True)
    return BROKEN if checked.broken else 0


@click.group(invoke_without_command=True)
@click.option("-n", "--last", type=click.IntRange(min=1), metavar="N", help="Show only the last N records.")
@click.pass_context
def log(ctx: click.Context, last: int | None) -> int | None:
    """Show, locate or verify this worktree's signed log."""
    if ctx.invoked_subcommand:
        return None
    from proofrund.views.log import record_line

    checked = _ledger().read_last(last) if last else _ledger().read_all()
    click.echo("".join(record_line(record) + "\n" for record in checked.records), nl=False)
    return _judge(checked)


@log.command()
def path() -> None:
    """Print where the log is."""
    click.echo(_ledger().file.path)


@log.command()
def verify() -> int:
    """Check the chain, its signatures and its head note. Exits 3, naming the first bad record."""
    checked = _ledger().read_all(keep=1)
    if checked.records and not checked.broken:
        click.echo(f"the log verifies: {counted(checked.records[-1].seq, 'record')}")
    elif not checked.broken:
        click.echo("the log is empty")
    return _judge(checked)
