"""Defines the `ui` command."""

import os

import click

from proofrund.kernel.errors import MissingExtraError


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
    from proofrund.kernel.worktree import OpenWorktrees
    from proofrund.log_format import LOG_FORMAT

    cwd = os.getcwdb()
    serve(OpenWorktrees(LOG_FORMAT)(cwd).project(cwd).path, port, open_browser=not no_open)
