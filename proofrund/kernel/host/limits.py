"""Reads Linux's limits on watching files, and this process's own limits."""

import resource
from pathlib import Path

_INOTIFY = Path("/proc/sys/fs/inotify")


def inotify_limits() -> tuple[int, int] | None:
    """Returns how many watches and instances a user may have, or None where there is no inotify."""
    if not _INOTIFY.exists():
        return None
    return int((_INOTIFY / "max_user_watches").read_text()), int(
        (_INOTIFY / "max_user_instances").read_text()
    )


def highest_limits(ceiling: int) -> dict[str, int]:
    """Returns how many open files and processes a child may be allowed, by the names that `ulimit` uses."""
    kinds = {"nofile": resource.RLIMIT_NOFILE, "nproc": resource.RLIMIT_NPROC}
    hard = {name: resource.getrlimit(kind)[1] for name, kind in kinds.items()}
    return {name: ceiling if n == resource.RLIM_INFINITY else min(n, ceiling) for name, n in hard.items()}
