"""What the handling of every request needs."""

import sys
import time
from collections.abc import Callable

from proofrund import protocol
from proofrund.service.worktree import Project, Worktree
from proofrund.system.hashing import Progress

FindProject = Callable[[bytes], Project]
Worktrees = Callable[[bytes], Worktree]
"""Gives the one that a folder is in."""
Say = Callable[[str], None]

QUIET_SECONDS = 0.3
_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()  # os.fsdecode, at a third of its cost


def projects_in(worktrees: Worktrees) -> FindProject:
    return lambda cwd: worktrees(cwd).project(cwd)


def environment(request: protocol.Request) -> dict[str, str]:
    return {name.decode(*_CODEC): value.decode(*_CODEC) for name, value in request.env.items()}


def wants_colour(request: protocol.Request) -> bool:
    return (
        request.stdout_is_terminal
        and not request.env.get(b"NO_COLOR")
        and request.env.get(b"TERM") != b"dumb"
    )


def progress_meter(request: protocol.Request, say: Say) -> Progress:
    """Silent for a short wait; then one line that is redrawn on a terminal, and seldom repeated elsewhere."""
    due = time.monotonic() + QUIET_SECONDS
    on_terminal, drawn = request.stderr_is_terminal, False

    def show(done: int, total: int) -> None:
        nonlocal due, drawn
        if done < total and time.monotonic() >= due:
            due, drawn = time.monotonic() + (0.1 if on_terminal else 5), True
            text = f"proofrun: hashing files, {done:,} of {total:,}"
            say(f"\r\x1b[K{text}" if on_terminal else text + "\n")
        elif done == total and drawn and on_terminal:
            drawn = False
            say("\r\x1b[K")

    return show
