"""What the shells' completion functions ask."""

from contextlib import suppress

import click
from click.shell_completion import ShellComplete

from proofrun_cli import shells
from proofrun_cli.commands.shared import this_project
from proofrund.core.errors import ProofRunError


def check_names(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    names: set[str] = set()
    with suppress(ProofRunError, OSError), this_project() as project:
        names.update(project.config.checks)
        with project.worktree.ledger.evidence() as (history, _):
            names.update(history.latest(project.name))
    return sorted(name for name in names if name.startswith(typed))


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
        for item in ShellComplete(ctx.find_root().command, {}, "proofrun", "").get_completions(before, typed):
            if item.type == "plain":
                click.echo(option + item.value)
