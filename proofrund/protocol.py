"""Defines the request that a client sends, and the messages about the daemon itself.

Each feature defines its own messages in its `messages` module. No message carries the result of a run.
"""

import msgspec


class Message(msgspec.Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    pass


class Watch(Message, frozen=True):
    """Asks for a frame on each change, until the client disconnects."""

    nested: bool = False
    """Whether the projects below the folder's own count too."""


class Attach(Message, frozen=True):
    """Tells the daemon that a shell has created its FIFOs."""


class Allowed(Message, frozen=True):
    """Tells the daemon that the user has allowed a config.

    The request's environment holds the secrets that are not stored on disk.
    """


class Describe(Message, frozen=True):
    """Asks for a `DaemonReport` in JSON."""


class Stop(Message, frozen=True):
    pass


DAEMON_MESSAGES = {kind.__name__: kind for kind in (Watch, Attach, Allowed, Describe, Stop)}


class Greeting(msgspec.Struct, frozen=True):
    """The part of a request that every version can read."""

    version: str


class Request(Greeting, frozen=True):
    command: msgspec.Raw
    """A `Message`. `dispatch.read` decodes it, and imports only the feature that it belongs to."""
    cwd: bytes
    env: dict[bytes, bytes]
    umask: int
    stdout_is_terminal: bool
    stderr_is_terminal: bool
    limits: dict[int, tuple[int, int]] = {}
    """The caller's soft and hard resource limits, where the daemon cannot read them itself."""
    encoding: str = "utf-8"
    """For an export: that of the caller's standard output."""
    real_paths: dict[bytes, bytes] = {}
    """For an export: the files that its message names, as the caller resolves them."""


class WorktreeReport(msgspec.Struct, frozen=True):
    path: str
    feed: str
    feed_reason: str
    running: list[str]


class DaemonReport(msgspec.Struct, frozen=True):
    pid: int
    version: str
    socket: str
    worktrees: list[WorktreeReport]
