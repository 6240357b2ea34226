"""Defines the messages for `gc` and `doctor`."""

from typing import Literal, NamedTuple

from proofrund.protocol import DaemonReport, Message


class CollectGarbage(Message, frozen=True):
    pass


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    topic: str
    text: str
    remedy: str = ""


class Doctor(Message, frozen=True):
    """Asks for `doctor`. It carries the findings that only the client can make."""

    about_client: tuple[Finding, ...]
    daemon: DaemonReport | None
