"""Defines the commands that keep a status on screen."""

import os
from collections.abc import Iterator

import click

from proofrun_cli import prompt as prompts
from proofrun_cli import shells
from proofrun_cli.host import processes
from proofrund.kernel.options import json_option


@click.command()
@json_option
def watch(as_json: bool) -> None:
    """Follow the checks live: a table, or a JSON line for each change."""
    if as_json:
        for line in _updates_while_read():
            click.echo(line)
    else:
        from proofrun_cli import table

        table.show(_updates_while_read())


def _updates_while_read() -> Iterator[bytes]:
    """Yields updates until the reader of standard output has gone, which it notices even while idle."""
    from proofrun_cli.watching import updates

    for line in updates(os.getcwdb(), ticks=True):
        if processes.reader_has_gone(1):
            return
        if line:
            yield line


@click.command()
@click.option("--format", "style", type=click.Choice(prompts.FORMATS), default="plain", show_default=True)
@click.option(
    "--wait/--no-wait",
    default=None,
    help="Wait up to 3 s for a sweep. All formats but plain do.",
)
def prompt(style: str, wait: bool | None) -> None:
    """Print the overall state for a prompt or status bar. Always exits 0."""
    os._exit(prompts.show(style, wait))


@click.command("shell-init")
@click.argument("shell", type=click.Choice(shells.SHELLS))
def shell_init(shell: str) -> None:
    """Print the code that gives a shell live status and completion.

    \b
    bash, zsh:  eval "$(proofrun shell-init bash)"
    fish:       proofrun shell-init fish | source
    """
    click.echo(shells.snippet(shell), nl=False)
