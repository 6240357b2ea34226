"""Defines the message for `guard`."""

from proofrund.protocol import Message


class RunGuards(Message, frozen=True):
    files: tuple[bytes, ...] = ()
    base: str | None = None
    whole: bool = False
    json: bool = False
