"""A project's status, handed to the event loop as it changes."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from proofrun_cli import watching
from proofrund.core.config import CONFIG_NAME
from proofrund.core.text import storable

_RETRY_SECONDS = 1

# A line of `watch --json`. A dict, so that the client also gets the fields that the server has no use for.
Update = dict[str, Any]


class Place(NamedTuple):
    project: Path
    worktree: Path


def place_of(folder: Path) -> Place | None:
    """Where the nearest config is, or the worktree's root if there is none."""
    project = None
    for ancestor in (folder, *folder.parents):
        if not project and os.path.lexists(ancestor / CONFIG_NAME):
            project = ancestor
        if os.path.exists(ancestor / ".git"):
            return Place(project or ancestor, ancestor)
    return None


def unknown(project: Path, problem: str) -> Update:
    name = storable(bytes(project))
    return {"state": "unknown", "summary": "unknown", "project": name, "problem": problem, "checks": []}


def follow(project: Path, on_update: Callable[[Update], None]) -> None:
    """Calls `on_update` on the running loop for as long as that lasts."""
    loop = asyncio.get_running_loop()

    def forward() -> None:
        with suppress(RuntimeError):  # the loop has closed
            while True:
                problem = "the status stream ended"
                try:
                    for line in watching.updates(bytes(project)):
                        loop.call_soon_threadsafe(on_update, msgspec.json.decode(line))
                except SystemExit:
                    pass
                except Exception as error:  # whatever it was, the last PASS must not stay on show
                    problem = str(error)
                loop.call_soon_threadsafe(on_update, unknown(project, problem))
                time.sleep(_RETRY_SECONDS)

    threading.Thread(target=forward, daemon=True).start()
