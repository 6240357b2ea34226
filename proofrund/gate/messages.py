"""Defines the messages for `gate`, `accept-config` and installing the git hooks."""

from proofrund.protocol import Message


class Gate(Message, frozen=True):
    base: str | None = None
    verifiers: tuple[str, ...] = ()
    must_contain: tuple[tuple[bytes, bytes], ...] = ()
    fresh: bool = False
    jobs: int = 1
    timeout: float = 0
    json: bool = False


class AttestedGate(Message, frozen=True):
    gate: Gate
    trusts_base: bool
    keys: tuple[bytes, ...]
    """Each is a public key, or the absolute path of a file of them."""
    evidence: tuple[bytes, ...]


class Annotate(Message, frozen=True):
    report: bytes
    summary_file: bytes


class AcceptConfig(Message, frozen=True):
    pass


class InstallGitHook(Message, frozen=True):
    run: bool = False


class UninstallGitHook(Message, frozen=True):
    pass


class CommitHook(Message, frozen=True):
    run: bool = False
    refused: bool = False
