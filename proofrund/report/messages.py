"""Defines the messages that ask for a saved report or the log."""

from proofrund.protocol import Message


class MarkdownReport(Message, frozen=True):
    pass


class HtmlReport(Message, frozen=True):
    output: bytes | None
    """None means standard output."""


class LogList(Message, frozen=True):
    last: int | None


class LogPath(Message, frozen=True):
    pass


class LogVerify(Message, frozen=True):
    pass
