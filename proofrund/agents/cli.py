"""Defines `hook install`, `hook uninstall` and `commit-hook`. The launcher handles `hook HOST` itself."""

import click

from proofrund.agents import messages
from proofrund.agents.hosts.catalog import HOSTS
from proofrund.gate.messages import CommitHook, InstallGitHook, UninstallGitHook
from proofrund.kernel.options import Listed, Section
from proofrund.protocol import Message

_host_argument = click.argument("host", type=click.Choice([*HOSTS, "git"]))
_user_option = click.option("--user", is_flag=True, help="In your own settings, for every project.")


@click.group()
def hook() -> None:
    """Stop an agent's turn, or a commit, that has no receipts.

    Once installed, an agent's host calls `proofrun hook claude|codex|cursor|gemini|opencode [--run]` with
    each event.
    """


@hook.command()
@_host_argument
@_user_option
@click.option(
    "--run",
    is_flag=True,
    help="Let the hook run checks itself; for an agent, only those of an allowed config.",
)
def install(host: str, user: bool, run: bool) -> Message:
    """Add the hook to an agent's settings, or to git."""
    if host == "git":
        _refuse_for_git(user)
        return InstallGitHook(run)
    return messages.InstallHook(host, user, run)


@hook.command()
@_host_argument
@_user_option
def uninstall(host: str, user: bool) -> Message:
    """Take the hook out again."""
    if host == "git":
        _refuse_for_git(user)
        return UninstallGitHook()
    return messages.UninstallHook(host, user)


@click.command("commit-hook")
@click.option("--run", is_flag=True, help="First run what is not PASS on the content of the commit.")
@click.option(
    "--refused", is_flag=True, help="Judge the `commit -a` or pathspec commit that was last refused."
)
def commit_hook(run: bool, refused: bool) -> Message:
    """Exit 1 unless what is staged may be committed.

    This is what `hook install git` makes git call.
    """
    return CommitHook(run, refused)


def _refuse_for_git(user: bool) -> None:
    if user:
        raise click.UsageError("--user is for agent hosts, not git")


COMMANDS = [
    Listed(hook, Section.GATES),
    Listed(commit_hook, Section.GATES),
]
