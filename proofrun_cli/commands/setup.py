"""First steps."""

import os
from pathlib import Path

import click

from proofrund.core.errors import NoKeyError
from proofrund.core.text import printable


@click.command()
def init() -> None:
    """Detect this project's checks and write a .proofrun.yml."""
    from proofrund.service.init import write_config
    from proofrund.service.worktree import find_root
    from proofrund.system.keys import load_or_make_key

    find_root(os.getcwdb())
    created = write_config(Path.cwd())
    click.echo(f"created {printable(str(created.path))}")
    try:
        load_or_make_key()
    except NoKeyError as error:
        click.echo(f"proofrun: runs will not be recorded: {error}", err=True)
    if created.checks:
        click.echo(f"It declares {', '.join(check.name for check in created.checks)}. Next: proofrun run-all")
    else:
        click.echo("No checks were detected. Declare yours in it, then: proofrun run-all")


@click.command()
def demo() -> None:
    """Watch a throwaway repository go NOT RUN, PASS, STALE and FAIL."""
    from proofrun_cli.demo import show

    show()
