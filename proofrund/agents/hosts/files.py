"""Writing files that belong to someone else."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from proofrund.kernel.errors import ProofRunError


def rewrite(path: Path, data: bytes) -> None:
    """Through a symlink and with the mode kept. A host that reloads on change never sees half a file."""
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
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.parents[:with_empty_folders]:
            folder.rmdir()
