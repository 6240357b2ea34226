"""Rewrites and deletes files that belong to the user or to an agent host."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from proofrund.kernel.errors import ProofRunError


def rewrite(path: Path, data: bytes) -> None:
    """Writes a file, following symlinks and keeping its mode.

    An existing file is replaced atomically, so a host that reloads on change never sees half of it.
    """
    target = path.resolve()
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
    elif target.read_bytes() != data:
        if not os.access(target, os.W_OK):
            raise ProofRunError(f"{path} is read-only")
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            draft.write_bytes(data)
            shutil.copymode(target, draft)
            draft.replace(target)


def delete(path: Path, with_empty_folders: int) -> None:
    """Deletes a file, and up to `with_empty_folders` parent folders that are left empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.parents[:with_empty_folders]:
            folder.rmdir()
