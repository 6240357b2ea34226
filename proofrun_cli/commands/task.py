"""Tasks, in the signed log."""

import os

import click

from proofrun_cli.commands.completion import check_names
from proofrun_cli.commands.shared import json_option, this_project, utf8_text
from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable

number_argument = click.argument("number", metavar="ID", type=click.IntRange(min=1))


@click.group(invoke_without_command=True)
@click.pass_context
def task(context: click.Context) -> None:
    """Keep a list of work that only evidence can close. Alone, it shows the list."""
    if not context.invoked_subcommand:
        context.invoke(list_tasks, as_json=False)


@task.command()
@click.argument("title", type=utf8_text, nargs=-1, required=True)
def add(title: tuple[str, ...]) -> None:
    """Add a task, and print its id."""
    _add([" ".join(title)], None)


@task.command()
@number_argument
@click.argument("titles", metavar="TITLE...", type=utf8_text, nargs=-1, required=True)
def split(number: int, titles: tuple[str, ...]) -> None:
    """Give a task parts. It closes when they have."""
    _add(list(titles), number)


def _add(titles: list[str], parent: int | None) -> None:
    from proofrund.service import tasks

    with this_project() as project:
        for number, title in zip(tasks.add(project, titles, parent), titles, strict=True):
            click.echo(f"{number}  {printable(title)}")


@task.command()
@number_argument
@click.argument("evidence", metavar="[CHECK|PATH]...", nargs=-1)
@click.option("--check", "checks", multiple=True, metavar="NAME", shell_complete=check_names, help="A PASS.")
@click.option("--fix", is_flag=True, help="The open fix, which must be VERIFIED.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file or folder, bound by content.")
def done(
    number: int, evidence: tuple[str, ...], checks: tuple[str, ...], fix: bool, files: tuple[str, ...]
) -> None:
    """Close a task on evidence. If that changes, the task is REOPENED."""
    from proofrund.service import tasks

    if not (evidence or checks or fix or files):
        raise click.UsageError("`done` needs evidence: --check NAME, --fix or --file PATH")
    with this_project() as project:
        for word in evidence:
            is_check, is_path = word in project.config.checks, os.path.lexists(word)
            if is_check and is_path:
                raise click.UsageError(f"{printable(word)} is a check and a path; say --check or --file")
            if is_path:
                files += (word,)
            else:
                checks += (word,)
        tasks.finish(project, number, checks, fix, [os.fsencode(os.path.abspath(file)) for file in files])
    click.echo(f"task {number} is done")


@task.command()
@number_argument
@click.argument("words", metavar="[REASON]...", type=utf8_text, nargs=-1)
@click.option("--reason", "-m", type=utf8_text, help="Why it will not be done.")
def skip(number: int, words: tuple[str, ...], reason: str | None) -> None:
    """Close a task without doing it, giving a reason."""
    from proofrund.service import tasks

    if not (reason := " ".join(filter(None, (reason, *words)))):
        raise click.UsageError(f"`skip` needs a reason: proofrun task skip {number} REASON")
    with this_project() as project:
        tasks.skip(project, number, reason)
    click.echo(f"task {number} is skipped")


@task.command("list")
@json_option
def list_tasks(as_json: bool) -> None:
    """Show each task as OPEN, DONE, REOPENED or SKIPPED."""
    from proofrund.service import tasks
    from proofrund.service.overview import overview
    from proofrund.views import report
    from proofrund.views.tasks import tasks_text

    with this_project() as project:
        if (found := overview(project)).log_problem:
            raise ProofRunError(found.log_problem)
        listed = tasks.tasks(found)
    click.echo(report.as_json({"tasks": listed}) if as_json else tasks_text(listed), nl=False)
