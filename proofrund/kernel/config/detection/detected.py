"""Defines the check that every detector returns."""

from dataclasses import dataclass, field
from typing import Literal, get_args

Kind = Literal["build", "types", "lint", "test"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class DetectedCheck:
    name: str
    kind: Kind
    tool: str
    command: tuple[str, ...]
    caches: tuple[str, ...] = ()
    """Gitignore patterns for what a run leaves behind, except `__pycache__` and what ignores itself."""
    env: dict[str, str] = field(default_factory=dict)
    is_guess: bool = False
    """Only the names of files suggest it, since the project has no manifest."""
