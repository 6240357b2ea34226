"""Defines the `lsp` command."""

import click

from proofrund.kernel.errors import MissingExtraError


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Ignored; some editors always pass it.")
def lsp() -> None:
    """Serve live status to an editor, as a language server."""
    try:
        import pygls  # noqa: F401
    except ImportError:
        raise MissingExtraError("pygls", "lsp") from None
    from proofrun_cli.lsp import serve

    serve()
