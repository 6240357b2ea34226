"""Defines the hidden commands behind shell completion."""

from contextlib import suppress

import click
from click.shell_completion import ShellComplete

from proofrun_cli import client, sending, shells
from proofrund.checks.messages import CheckNames


@click.command(hidden=True)
@click.argument("shell", type=click.Choice(shells.SHELLS))
def completion(shell: str) -> None:
    """Print only the completion of `shell-init`."""
    click.echo(shells.completion(shell), nl=False)


@click.command("shell-complete", hidden=True)
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def shell_complete(ctx: click.Context, words: tuple[str, ...]) -> None:
    """Print what the last of WORDS could be, one a line."""
    *before, typed = words or ("",)
    option = typed[: typed.find("=") + 1] if typed.startswith("--") else ""
    if "--" not in before:
        for item in ShellComplete(
            ctx.find_root().command, {"obj": _check_names}, "proofrun", ""
        ).get_completions(before, typed):
            if item.type == "plain":
                click.echo(option + item.value)


def _check_names() -> list[str]:
    """Returns the names of the checks, or an empty list outside a project. It starts no daemon."""
    with suppress(OSError):
        return client.answer(sending.request(CheckNames()), in_this_process=True)[1].decode().splitlines()
    return []
