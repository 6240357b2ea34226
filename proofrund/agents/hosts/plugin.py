"""Installs and removes the plugin for opencode, which has no setting for hooks."""

import json
import os
from importlib.resources import files as package_files
from pathlib import Path

from proofrund.agents.hosts import files
from proofrund.agents.hosts.catalog import Host, timeout_seconds
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.files import contents

_MARK = b"// Written by `proofrun hook install`."
_GUARDED = "GUARDS_WRITES = true"


def install(host: Host, path: Path, program: str, run: bool, guarded: bool) -> bool:
    """Writes the plugin. Returns True if anything changed."""
    if os.path.lexists(path) and not is_installed(path):
        raise ProofRunError(f"{path} was left alone, because it is your own")
    command = [program, "hook", host.name, *(["--run"] if run else [])]
    text = (package_files("proofrund.agents.hosts") / "opencode.js").read_text()
    text = text.replace("TIMEOUT_SECONDS = 60", f"TIMEOUT_SECONDS = {timeout_seconds(run)}")
    text = text.replace("GUARDS_WRITES = false", _GUARDED) if guarded else text
    data = text.replace('["proofrun", "hook", "opencode"]', json.dumps(command)).encode()
    is_changed = contents(os.fsencode(path)) != data
    files.rewrite(path, data)
    return is_changed


def uninstall(path: Path) -> bool:
    """Deletes the plugin. Returns True if it was there."""
    if was_installed := is_installed(path):
        files.delete(path, with_empty_folders=2)
    return was_installed


def is_installed(path: Path) -> bool:
    return _MARK in (contents(os.fsencode(path)) or b"")


def guards_writes(path: Path) -> bool:
    return _GUARDED.encode() in (contents(os.fsencode(path)) or b"")
