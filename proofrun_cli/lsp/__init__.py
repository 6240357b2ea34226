"""`proofrun lsp`: what `proofrun watch --json` says, in the Language Server Protocol."""

from proofrun_cli.lsp.server import serve

__all__ = ["serve"]
