"""Defines what a run used of the covered files."""

from dataclasses import dataclass, field


@dataclass
class Usage:
    """Paths from the worktree's root, with links followed."""

    read: set[bytes] = field(default_factory=set)
    absent: set[bytes] = field(default_factory=set)
    """Looked for and not found. They would be covered if they existed."""
    found: set[bytes] = field(default_factory=set)
    """Folders that were stat-ed or entered outside a walk, so that their existence matters."""
    listed: set[bytes] = field(default_factory=set)
    """Folders in which any name may matter."""
    searched: set[bytes] = field(default_factory=set)
    """Folders in which a new module or source file may matter."""
    walked: set[tuple[bytes, str]] = field(default_factory=set)
    """Folders that a runner walked, each with a pattern for the files that it seeks."""
