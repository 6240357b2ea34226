"""Evidence to look at."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from proofrun_cli.commands.shared import json_option, send, this_project
from proofrund import protocol
from proofrund.core.errors import MissingExtraError
from proofrund.core.text import printable

if TYPE_CHECKING:
    from proofrund.service.overview import Explained, Overview
    from proofrund.service.worktree import Project


@click.command()
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    metavar="FILE",
    help="Write one self-contained web page; - prints it.",
)
def report(as_json: bool, markdown: bool, html: str | None) -> int:
    """Show each check with the details of its run."""
    if as_json + markdown + (html is not None) > 1:
        raise click.UsageError("choose one of --json, --markdown and --html")
    if markdown:
        _print_markdown()
    elif html is not None:
        _write_html(html)
    else:
        return send(protocol.Report(as_json))
    return 0


def _with_nested(project: "Project") -> tuple["Overview", list["Explained"]]:
    """What is handed on must not say PASS where the gate would not."""
    from proofrund.service.nesting import overview_with_nested
    from proofrund.service.overview import explain

    found = overview_with_nested(project)
    return found, [explain(project, check, os.environ) for check in found.checks]


def _print_markdown() -> None:
    from proofrund.service.fix.showcase import showcase_of
    from proofrund.views.markdown import report_markdown

    with this_project() as project:
        found, checks = _with_nested(project)
        fix = showcase_of(found)
        text = report_markdown(found, checks, fix.report if fix else None, (fix and fix.changes) or [])
    click.echo(text.encode(), nl=False)


def _write_html(file: str) -> None:
    from proofrund.views.html.page import saved_page

    with this_project() as project:
        found, checks = _with_nested(project)
        page = saved_page(found, checks).encode()
        if file == "-":
            click.echo(page)
            return
        Path(file).write_bytes(page)
        click.echo(f"wrote {printable(file)}", err=True)
        is_inside = os.path.realpath(os.fsencode(file)).startswith(project.worktree.root + b"/")
        if is_inside and project.tracker.snapshot().tree.digest != found.tree.digest:
            click.echo(
                f"warning: {printable(file)} now counts as code, so results for the whole tree are STALE; "
                "move it out of the worktree or to an ignored folder, and they hold again",
                err=True,
            )


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, a free one.")
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(port: int, no_open: bool) -> None:
    """Serve a live, read-only page on this machine."""
    try:
        import starlette  # noqa: F401
        import uvicorn  # noqa: F401
    except ImportError:
        raise MissingExtraError("starlette and uvicorn", "ui") from None
    from proofrun_cli.ui.server import serve

    with this_project() as project:
        folder = project.path
    serve(folder, port, open_browser=not no_open)
