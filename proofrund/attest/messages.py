"""Defines the messages of the `attest`, `verify` and `key` commands."""

from proofrund.gate.messages import AttestedGate as AttestedGate  # `gate` sends it, and it is handled here
from proofrund.protocol import Message


class Attest(Message, frozen=True):
    output: bytes | None
    as_note: bool


class Verify(Message, frozen=True):
    file: bytes | None
    keys: tuple[bytes, ...]
    base: bytes | None


class KeyExport(Message, frozen=True):
    pass


class KeyRotate(Message, frozen=True):
    pass


class KeyTrust(Message, frozen=True):
    key: bytes
    yes: bool


class KeyUntrust(Message, frozen=True):
    key: bytes


class KeyList(Message, frozen=True):
    pass
