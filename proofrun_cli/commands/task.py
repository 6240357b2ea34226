"""Tasks, in the signed log."""

import os

import click

from proofrun_cli.commands.completion import check_names
from proofrun_cli.commands.shared import json_option, this_project, utf8_text
from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable

number_argument = click.argument("number", metavar="ID", type=click.IntRange(min=1))


@click.group()
def task() -> None:
    """Keep a list of work that only evidence can close."""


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
@click.option("--check", "checks", multiple=True, metavar="NAME", shell_complete=check_names, help="A PASS.")
@click.option("--fix", is_flag=True, help="The open fix, which must be VERIFIED.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file or folder, bound by content.")
def done(number: int, checks: tuple[str, ...], fix: bool, files: tuple[str, ...]) -> None:
    """Close a task on evidence. If that changes, the task is REOPENED."""
    from proofrund.service import tasks

    if not (checks or fix or files):
        raise click.UsageError("`done` needs evidence: --check NAME, --fix or --file PATH")
    with this_project() as project:
        tasks.finish(project, number, checks, fix, [os.fsencode(os.path.abspath(file)) for file in files])
    click.echo(f"task {number} is done")


@task.command()
@number_argument
@click.option("--reason", type=utf8_text, required=True, help="Why it will not be done.")
def skip(number: int, reason: str) -> None:
    """Close a task without doing it."""
    from proofrund.service import tasks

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
