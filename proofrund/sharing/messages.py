"""Defines the messages of `push` and `pull`."""

from proofrund.protocol import Message


class Push(Message, frozen=True):
    remote: bytes
    output: bytes | None = None


class Pull(Message, frozen=True):
    remote: bytes
