"""Defines the failures that are not ProofRun's own bugs. Each is shown as a message, with no traceback."""

from proofrund.kernel.text import printable


class ProofRunError(Exception):
    """The request cannot be met; the message names the cause."""


class ConfigError(ProofRunError):
    """The config is wrong."""


class NotARepositoryError(ProofRunError):
    """The folder is not in a git worktree."""


class GitError(ProofRunError):
    """Git is missing, or a git command failed."""


class NoKeyError(ProofRunError):
    """The signing key cannot be read or created."""


class UsageError(ProofRunError):
    """The options are wrong."""


class MissingExtraError(ProofRunError):
    def __init__(self, package: str | None, extra: str) -> None:
        super().__init__(
            f"this needs {package}; in a clone of ProofRun, run `pip install '.[{extra}]'`, "
            "or `uv tool install --force '.[lsp,mcp,ui,canary,browser]'`"
        )


def failure(error: ProofRunError | OSError) -> str:
    """Returns the error's message, escaped so that it is safe to print."""
    if isinstance(error, OSError) and error.strerror:
        path = error.filename if isinstance(error.filename, bytes) else str(error.filename)
        has_path = not isinstance(error.filename, int | None)  # it may be a descriptor
        return f"{printable(path)}: {error.strerror}" if has_path else error.strerror
    return "\n".join(printable(line) for line in str(error).split("\n"))


def error_line(error: ProofRunError | OSError) -> str:
    """Returns the `error: ...` text to write to stderr."""
    return f"error: {failure(error)}\n"


class DeclinedError(Exception):
    """The daemon has done nothing, and leaves the request to the caller's own process."""


class CancelledError(Exception):
    """The caller received a signal, so the run was stopped and has no result."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number
