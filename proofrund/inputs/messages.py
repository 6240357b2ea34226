"""Defines the message that asks for a check's inputs."""

from proofrund.protocol import Message


class Inputs(Message, frozen=True):
    name: bytes
    write: bool = False
    timeout: float = 0
