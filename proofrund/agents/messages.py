"""Defines the messages that deliver an agent host's event, and that install or uninstall the hook."""

from proofrund.protocol import Message


class Hook(Message, frozen=True):
    host: str
    event: bytes


class HookWithRuns(Message, frozen=True):
    host: str
    event: bytes


class ShellCommand(Message, frozen=True):
    event: bytes
    folder: bytes
    """Where the command would run."""


class FileWrite(Message, frozen=True):
    host: str
    event: bytes


class InstallHook(Message, frozen=True):
    host: str
    for_user: bool
    run: bool


class UninstallHook(Message, frozen=True):
    host: str
    for_user: bool
