"""Defines the `mcp` command."""

import os

import click

from proofrund.kernel.errors import MissingExtraError


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False), default=".")
def mcp(folder: str) -> None:
    """Serve a project's checks to an agent, over the Model Context Protocol."""
    try:
        from mcp.server import ServerRequestContext  # noqa: F401  # the SDK's first version lacks it
    except ImportError:
        raise MissingExtraError("the MCP SDK, version 2", "mcp") from None
    from proofrun_cli.mcp.server import serve

    os.chdir(folder)
    serve()
