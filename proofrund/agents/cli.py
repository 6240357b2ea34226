"""Defines `hook install` and `hook uninstall`. The launcher handles `proofrun hook HOST` itself."""

import click

from proofrund.agents import messages
from proofrund.agents.hosts.catalog import HOSTS
from proofrund.gate.messages import InstallGitHook, UninstallGitHook
from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message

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
def install(host: str, user: bool, run: bool) -> Message:
    """Add the hook to an agent's settings, or to git."""
    if host == "git":
        _refuse_for_git(user=user, run=run)
        return InstallGitHook()
    return messages.InstallHook(host, user, run)


@hook.command()
@_host_argument
@_user_option
def uninstall(host: str, user: bool) -> Message:
    """Take the hook out again."""
    if host == "git":
        _refuse_for_git(user=user)
        return UninstallGitHook()
    return messages.UninstallHook(host, user)


def _refuse_for_git(**flags: bool) -> None:
    for name, given in flags.items():
        if given:
            raise click.UsageError(f"--{name} is for agent hosts, not git")


COMMANDS = [
    Listed(hook, Section.GATES),
]
