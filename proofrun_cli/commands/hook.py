"""Installing the gates. `proofrun hook HOST` itself is answered by the launcher."""

import click

from proofrun_cli.agent_hook import HOSTS

_host_argument = click.argument("host", type=click.Choice([*HOSTS, "git"]))
_user_option = click.option("--user", is_flag=True, help="In your own settings, for every project.")


@click.group()
def hook() -> None:
    """Stop an agent's turn, or a commit, that has no receipts.

    Once installed, an agent's host calls `proofrun hook claude|codex|cursor|gemini [--run]` with each event.
    """


@hook.command()
@_host_argument
@_user_option
@click.option("--run", is_flag=True, help="Let the hook run the checks of an allowed config itself.")
def install(host: str, user: bool, run: bool) -> None:
    """Add the hook to an agent's settings, or to git."""
    if host == "git":
        from proofrun_cli import git_hook

        _refuse_for_git(user=user, run=run)
        click.echo(git_hook.install())
    else:
        from proofrun_cli.hosts import catalog, installer

        installer.install(catalog.HOSTS[host], None if user else installer.this_project(), run)


@hook.command()
@_host_argument
@_user_option
def uninstall(host: str, user: bool) -> None:
    """Take the hook out again."""
    if host == "git":
        from proofrun_cli import git_hook

        _refuse_for_git(user=user)
        click.echo(git_hook.uninstall())
    else:
        from proofrun_cli.hosts import catalog, installer

        installer.uninstall(catalog.HOSTS[host], None if user else installer.this_project())


def _refuse_for_git(**flags: bool) -> None:
    for name, given in flags.items():
        if given:
            raise click.UsageError(f"--{name} is for agent hosts, not git")
