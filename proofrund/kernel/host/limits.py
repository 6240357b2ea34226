"""Reads Linux's limits on watching files."""

from pathlib import Path

_INOTIFY = Path("/proc/sys/fs/inotify")


def inotify_limits() -> tuple[int, int] | None:
    """Returns how many watches and instances a user may have, or None where there is no inotify."""
    if not _INOTIFY.exists():
        return None
    return int((_INOTIFY / "max_user_watches").read_text()), int(
        (_INOTIFY / "max_user_instances").read_text()
    )
