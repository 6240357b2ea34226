"""The messages that ask for a reply to an agent host's event, or for the hook to be installed."""

from proofrund.protocol import Message


class Hook(Message, frozen=True):
    host: str
    event: bytes


class HookWithRuns(Message, frozen=True):
    host: str
    event: bytes


class InstallHook(Message, frozen=True):
    host: str
    for_user: bool
    run: bool


class UninstallHook(Message, frozen=True):
    host: str
    for_user: bool
