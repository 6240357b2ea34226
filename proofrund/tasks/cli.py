"""Defines the `task` commands and their options."""

import os

import click

from proofrund.kernel import options
from proofrund.kernel.options import Listed, Section, check_names, json_option, utf8_text
from proofrund.protocol import Message
from proofrund.tasks import messages

_ID = click.IntRange(1, 10**9)
number_argument = click.argument("number", metavar="ID", type=_ID)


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
@options.repeatable("--scope", "scopes", "CMD", "Lists the places that were looked at, one a line.")
@options.repeatable("--value", "values", "CMD", "Prints a value that was measured.")
@options.seconds("--timeout", "How long each CMD may take, here and in a recheck. The default is 60.")
def done(
    number: int,
    evidence: tuple[str, ...],
    checks: tuple[str, ...],
    fix: bool,
    files: tuple[str, ...],
    scopes: tuple[str, ...],
    values: tuple[str, ...],
    timeout: float,
) -> Message:
    """Close a task on evidence. If that changes, the task is REOPENED."""
    if not (evidence or checks or fix or files or scopes or values):
        raise click.UsageError(
            "`done` needs evidence: --check NAME, --fix, --file PATH, --scope CMD or --value CMD"
        )
    names, paths, words = (tuple(map(os.fsencode, given)) for given in (checks, files, evidence))
    return messages.TaskDone(number, names, paths, words, fix, scopes, values, timeout)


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
@click.option("--strict", is_flag=True, help="Exit 1 if any task is OPEN or REOPENED.")
@json_option
def list_tasks(strict: bool, as_json: bool) -> Message:
    """Show each task as OPEN, DONE, REOPENED or SKIPPED."""
    return messages.TaskList(as_json, strict)


@task.command()
@click.argument("numbers", metavar="[ID]...", type=_ID, nargs=-1)
@click.option(
    "--from", "file", metavar="FILE", help="Recheck the tasks exported to FILE. This runs its commands."
)
@options.seconds("--timeout", "How long each command may take. The default is what `done` allowed it.")
@options.dry_run
@json_option
def recheck(
    numbers: tuple[int, ...], file: str | None, timeout: float, dry_run: bool, as_json: bool
) -> Message:
    """Run done tasks' --scope and --value commands again.

    A new place or another value reopens a task. Exits 1 if any is reopened, and 2 if it cannot tell or no
    task is done.
    """
    if dry_run and as_json:
        raise click.UsageError("--dry-run does not go with --json")
    return messages.TaskRecheck(
        numbers, None if file is None else os.fsencode(file), timeout, dry_run, as_json
    )


@task.command()
@click.argument("file", default="-")
def export(file: str) -> Message:
    """Write the done tasks to FILE, or print them.

    A clone or CI can then run `proofrun task recheck --from FILE`.
    """
    return messages.TaskExport(None if file == "-" else os.fsencode(file))


COMMANDS = [
    Listed(task, Section.GATES),
]
