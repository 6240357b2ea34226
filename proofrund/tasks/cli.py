"""Defines the `task` commands and their options."""

import os

import click

from proofrund.kernel.options import Listed, Section, check_names, json_option, utf8_text
from proofrund.protocol import Message
from proofrund.tasks import messages

number_argument = click.argument("number", metavar="ID", type=click.IntRange(1, 10**9))


@click.group(invoke_without_command=True)
def task() -> Message:
    """Keep a list of work that only evidence can close. Alone, it shows the list."""
    return messages.TaskList()  # click uses this only when no subcommand follows


@task.command()
@click.argument("title", type=utf8_text, nargs=-1, required=True)
def add(title: tuple[str, ...]) -> Message:
    """Add a task, and print its id."""
    return messages.TaskAdd((" ".join(title),))


@task.command()
@number_argument
@click.argument("titles", metavar="TITLE...", type=utf8_text, nargs=-1, required=True)
def split(number: int, titles: tuple[str, ...]) -> Message:
    """Give a task parts. It closes when they have."""
    return messages.TaskAdd(titles, number)


@task.command()
@number_argument
@click.argument("evidence", metavar="[CHECK|PATH]...", nargs=-1)
@click.option("--check", "checks", multiple=True, metavar="NAME", shell_complete=check_names, help="A PASS.")
@click.option("--fix", is_flag=True, help="The open fix, which must be VERIFIED.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file or folder, bound by content.")
def done(
    number: int, evidence: tuple[str, ...], checks: tuple[str, ...], fix: bool, files: tuple[str, ...]
) -> Message:
    """Close a task on evidence. If that changes, the task is REOPENED."""
    if not (evidence or checks or fix or files):
        raise click.UsageError("`done` needs evidence: --check NAME, --fix or --file PATH")
    names, paths, words = (tuple(map(os.fsencode, given)) for given in (checks, files, evidence))
    return messages.TaskDone(number, names, paths, words, fix)


@task.command()
@number_argument
@click.argument("words", metavar="[REASON]...", type=utf8_text, nargs=-1)
@click.option("--reason", "-m", type=utf8_text, help="Why it will not be done.")
def skip(number: int, words: tuple[str, ...], reason: str | None) -> Message:
    """Close a task without doing it, giving a reason."""
    if not (reason := " ".join(filter(None, (reason, *words)))):
        raise click.UsageError(f"`skip` needs a reason: proofrun task skip {number} REASON")
    return messages.TaskSkip(number, reason)


@task.command("list")
@json_option
def list_tasks(as_json: bool) -> Message:
    """Show each task as OPEN, DONE, REOPENED or SKIPPED."""
    return messages.TaskList(as_json)


COMMANDS = [
    Listed(task, Section.GATES),
]
