"""Defines the base class of log entries, and the field types that they share."""

from collections.abc import Sequence
from typing import Literal, Self

import msgspec

Failure = Literal["timeout", "could not start", "no tests ran", "tests failed", "tests cut short"]
"""Why a run failed, when its exit code does not say."""


class Fingerprint(msgspec.Struct, frozen=True, gc=False):
    head: str | None
    tree: str


class Artifact(msgspec.Struct, frozen=True, gc=False):
    """A file that a run wrote, stored under its SHA-256."""

    path: str
    digest: str
    size: int


class BaseEntry(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False, tag_field="type"):
    spool_id: str | None = None
    """Set if it came through the spool, so that it counts only once. A receipt has its own id for that."""

    def placed_after(self, earlier: Sequence["BaseEntry"]) -> Self:
        """Returns the entry as it must read once another chain's entries are put before its own chain's."""
        return self
