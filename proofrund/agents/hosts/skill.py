"""Installs and removes the SKILL.md that teaches an agent the workflow."""

import os
from importlib.resources import files as package_files
from pathlib import Path

from proofrund.agents.hosts import files
from proofrund.kernel.host.files import contents

_MARK = b"<!-- Written by `proofrun hook install`."


def install(path: Path) -> bool:
    """Writes the skill. Returns False, and writes nothing, if the user has their own skill at `path`."""
    if os.path.lexists(path) and not _is_ours(path):
        return False
    files.rewrite(path, (package_files("proofrund.agents.hosts") / "SKILL.md").read_bytes())
    return True


def uninstall(path: Path) -> None:
    if _is_ours(path):
        files.delete(path, with_empty_folders=3)


def _is_ours(path: Path) -> bool:
    return _MARK in (contents(os.fsencode(path)) or b"")
