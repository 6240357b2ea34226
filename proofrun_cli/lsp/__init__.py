"""Implements `proofrun lsp`, which serves the updates of `watch --json` over the Language Server Protocol."""

from proofrun_cli.lsp.server import serve

__all__ = ["serve"]
