"""Finds out which program started a process."""

import os
import subprocess
import sys
from pathlib import Path


def parent_name(pid: int) -> str | None:
    """Returns the program name of the process's parent, or None if that cannot be told."""
    try:
        if sys.platform == "linux":
            parent = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
            name = Path(f"/proc/{parent}/comm").read_bytes()
        else:
            name = _ps("comm", int(_ps("ppid", pid)))
    except (OSError, ValueError):
        return None
    return os.fsdecode(os.path.basename(name.strip()))


def _ps(field: str, pid: int) -> bytes:
    return subprocess.run(["/bin/ps", "-o", field + "=", "-p", str(pid)], capture_output=True).stdout
