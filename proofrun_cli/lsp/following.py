"""Follows a project's statuses in a thread, and passes each update to the event loop."""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from proofrun_cli import watching
from proofrund.checks.json_report import Update, unknown_update
from proofrund.kernel.config.model import CONFIG_NAME

_RETRY_SECONDS = 1


class Status(Update, kw_only=True):
    """An update plus the URIs of unsaved files, as sent to the editor."""

    unsaved: list[str]


class Place(NamedTuple):
    project: Path
    worktree: Path


def place_of(folder: Path) -> Place | None:
    """Returns the folder's project and worktree, or None outside a repository.

    The project is the nearest folder with a config, or the worktree's root if there is none.
    """
    project = None
    for ancestor in (folder, *folder.parents):
        if not project and os.path.lexists(ancestor / CONFIG_NAME):
            project = ancestor
        if os.path.exists(ancestor / ".git"):
            return Place(project or ancestor, ancestor)
    return None


def follow(project: Path, on_update: Callable[[Update], None]) -> Callable[[], None]:
    """Calls `on_update` on the running loop for each update. Returns a function that stops it."""
    loop, stopped = asyncio.get_running_loop(), threading.Event()

    def hand_over(update: Update) -> None:
        if not stopped.is_set():
            on_update(update)

    def forward() -> None:
        with suppress(RuntimeError):  # the loop has closed
            while not stopped.is_set():
                problem = "the status stream ended"
                try:
                    for line in watching.updates(bytes(project), ticks=True):
                        if stopped.is_set():
                            return
                        if line:
                            loop.call_soon_threadsafe(hand_over, msgspec.json.decode(line, type=Update))
                except SystemExit:
                    pass
                except Exception as error:  # no error may leave the last PASS on screen
                    problem = str(error)
                loop.call_soon_threadsafe(hand_over, unknown_update(problem))
                stopped.wait(_RETRY_SECONDS)

    threading.Thread(target=forward, daemon=True).start()
    return stopped.set
