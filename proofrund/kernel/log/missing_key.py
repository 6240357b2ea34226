"""Tells a signing key that was never made from one that is hidden or lost.

A sandbox shows a denied folder as empty and writable. A key made there would see none of the user's tasks or
failures, and would vanish with all that it signed.
"""

import os
from contextlib import suppress

from proofrund.kernel.host.files import write_atomically
from proofrund.kernel.host.mounts import is_memory_mount
from proofrund.kernel.host.places import state_folder
from proofrund.kernel.text import printable

_HIDDEN = "a sandbox hides it. Leave it alone: the agent's hook, or a command outside the sandbox, can use it"


def marker_path() -> bytes:
    """The marker lies beside the key's folder, so it stays visible where that folder is denied."""
    return state_folder() + b"/key-made"


def note_that_key_exists() -> None:
    if not os.path.lexists(marker_path()):
        with suppress(OSError):  # a read-only home
            write_atomically(marker_path(), b"")


def why_missing(key_path: bytes) -> str | None:
    """Returns why no key can be read at this path, and what to do. None if there has never been one."""
    if os.path.exists(key_path):
        return _HIDDEN if not os.path.isdir(key_path) else "it is not a file"
    if any(map(is_memory_mount, _folders_to_deny(key_path))):
        return _HIDDEN
    if os.path.lexists(marker_path()):
        return (
            "it was here before. In a sandbox, leave it alone. Otherwise restore it, or remove "
            f"{printable(marker_path())} to get a new key, which starts with no receipts, tasks or fixes"
        )
    return None


def _folders_to_deny(key_path: bytes) -> list[bytes]:
    """Returns the key's folder and its parents below the home. A container's whole home may be in memory."""
    folders, home = [os.path.dirname(key_path), state_folder()], os.path.expanduser(b"~").rstrip(b"/")
    while home and (parent := os.path.dirname(folders[-1])).startswith(home + b"/"):
        folders.append(parent)
    return folders
