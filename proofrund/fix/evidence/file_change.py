"""Describes one changed file of a fix. It is apart from `patches`, which is slow to import."""

from typing import Literal, NamedTuple


class FileChange(NamedTuple):
    path: str
    """Relative to the repository's root."""
    kind: Literal["added", "changed", "removed"]
    file_class: Literal["source", "test"]
    diff: str | None
    """The redacted diff. None for a binary or huge file, and empty if only a secret changed."""
    holds_secret: bool = False
    """True if redaction hides something in either version. The unredacted patch may show it."""
