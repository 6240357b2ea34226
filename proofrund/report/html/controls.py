"""Defines what the templates are told about the actions of `ui --control`."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple


class ShownJob(NamedTuple):
    """A run or repair that the page started."""

    id: str
    started_at: datetime
    exit_code: int | None
    """None while it runs."""
    is_cancelled: bool
    output: bytes


class Rerun(NamedTuple):
    command: tuple[str, ...]
    job: ShownJob | None


class Controls(NamedTuple):
    reruns: Mapping[str, Rerun]
    """The declared checks, by their names on the page."""
    agent: str | None
    repair: ShownJob | None
