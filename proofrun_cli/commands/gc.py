"""Freeing disk space."""

import os

import click

from proofrun_cli.commands.shared import this_project


@click.command()
def gc() -> None:
    """Free stored data that no status or open fix needs. Never a record."""
    from rich.filesize import decimal

    from proofrund.service.overview import overview

    with this_project() as here:
        worktree = here.worktree
        with worktree.ledger.evidence() as (history, problem):
            names = {receipt.project for receipt in history.all_latest()}
        folders = {here.path, *(os.path.normpath(worktree.root + b"/" + name.encode()) for name in names)}
        checks = [check for folder in folders for check in overview(worktree.project(folder)).checks]
        shown = [
            receipt for check in checks for receipt in (check.standing.receipt, check.last_run) if receipt
        ]
        freed = worktree.ledger.collect_garbage(shown)
    if problem:
        click.echo(f"kept all that this worktree's records may need, because {problem}", err=True)
    for kind, size in freed.items():
        if size:
            click.echo(f"{decimal(size):>10}  {kind}")
    click.echo(f"freed {decimal(sum(freed.values()))}")
