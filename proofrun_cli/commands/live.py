"""Status that stays on screen, and checks that rerun themselves."""

import os
import select
from collections.abc import Iterator

import click

from proofrun_cli import client, shells
from proofrun_cli import prompt as prompts
from proofrun_cli.commands.shared import confirm_at_terminal, fields, json_option, this_project
from proofrund import protocol
from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable


@click.command()
@json_option
def watch(as_json: bool) -> None:
    """Follow the checks live: a table, or a JSON line for each change."""
    if as_json:
        for line in _while_read():
            click.echo(line)
    else:
        from proofrun_cli import table

        table.show(_while_read())


def _while_read() -> Iterator[bytes]:
    """It ends with its reader, even if there is nothing more to write."""
    from proofrun_cli.watching import updates

    reader = select.poll()
    reader.register(1, 0)
    for line in updates(os.getcwdb(), ticks=True):
        if any(event & (select.POLLERR | select.POLLHUP) for _, event in reader.poll(0)):
            return
        if line:
            yield line


@click.command()
@click.option("--format", "style", type=click.Choice(prompts.FORMATS), default="plain", show_default=True)
def prompt(style: str) -> None:
    """Print the overall state for a prompt or status bar. Always exits 0."""
    os._exit(prompts.show(style))


@click.command("shell-init")
@click.argument("shell", type=click.Choice(shells.SHELLS))
def shell_init(shell: str) -> None:
    """Print the code that gives a shell live status and completion.

    \b
    bash, zsh:  eval "$(proofrun shell-init bash)"
    fish:       proofrun shell-init fish | source
    """
    click.echo(shells.snippet(shell), nl=False)


@click.command()
def allow() -> None:
    """Let this exact config's checks run unasked."""
    from proofrund.system import approvals
    from proofrund.views.reasons import command_line

    with this_project() as project:
        if not project.config_digest:
            raise ProofRunError("there is no .proofrun.yml here or above to allow")
    # Nothing is redacted, since `TOKEN=$(anything)` would hide a command. Only a terminal is shown this.
    listing = f"In {printable(project.path)}:\n"
    for name, check in project.config.checks.items():
        auto = " (auto)" if check.auto else ""
        listing += f"  {printable(name)}{auto}: {command_line(check.command)}\n"
        for variable, value in check.env.items():
            listing += f"    with {command_line([variable])}={command_line([value])}\n"
    confirm_at_terminal(
        f"{listing}"
        "ProofRun may then run these unasked, with this shell's environment. That runs this repository's\n"
        "code, later edits included, outside any agent's sandbox. Allow?"
    )
    # The daemon gets the secrets first, or it could see the approval and start a check without them.
    notice = client.request(fields(protocol.Allowed()))
    approvals.revoke(project.path)
    told = client.ask_daemon(notice)
    approvals.grant(project.path, project.config_digest, os.environb, client.current_umask())
    click.echo("allowed, until the config changes or `proofrun deny`")
    if told:
        client.ask_daemon(notice)
    elif any(check.auto for check in project.config.checks.values()):
        click.echo(
            "proofrun: `auto` needs the daemon, and none serves this shell; see `proofrun doctor`", err=True
        )


@click.command()
def deny() -> None:
    """Undo `allow`."""
    from proofrund.service.worktree import config_folder, find_root
    from proofrund.system import approvals

    was_allowed = approvals.revoke(config_folder(find_root(os.getcwdb()), os.getcwdb()))
    click.echo("denied: nothing here runs unasked" if was_allowed else "this config was not allowed")
