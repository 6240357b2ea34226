"""Defines the message that asks to play a scenario."""

from proofrund.protocol import Message


class Browser(Message, frozen=True):
    file: bytes
    output: bytes | None = None
