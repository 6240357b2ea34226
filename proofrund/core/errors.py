"""Failures that are not ProofRun's own bugs. Each is shown as its message, with no traceback."""


class ProofRunError(Exception):
    """The request cannot be met; the message names the cause."""


class ConfigError(ProofRunError):
    """The config is wrong."""


class NotARepositoryError(ProofRunError):
    """The folder is in no git worktree."""


class GitError(ProofRunError):
    """Git is missing, or refused."""


class NoKeyError(ProofRunError):
    """The signing key can be neither read nor made."""


class UsageError(ProofRunError):
    """The options are wrong."""


class MissingExtraError(ProofRunError):
    def __init__(self, package: str | None, extra: str) -> None:
        super().__init__(
            f"this needs {package}; in a clone of ProofRun, run `pip install '.[{extra}]'`, "
            "or `uv tool install --force '.[lsp,ui,canary]'`"
        )
