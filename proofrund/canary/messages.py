"""Defines the message that asks for a canary."""

from proofrund.protocol import Message


class Canary(Message, frozen=True):
    name: bytes
    base: str | None = None
    data: tuple[bytes, ...] = ()
    budget: float = 0
    min_caught: float = 0
    jobs: int = 1
    json: bool = False
    expect_dead: int | None = None
