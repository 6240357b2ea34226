"""Starting a daemon that holds nothing of its starter's: no pipe, folder, terminal or secret."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from proofrund import wire

_START_SECONDS = 10
_KEPT = (
    b"PATH",
    b"LANG",
    b"LC_",
    b"TMPDIR",
    b"XDG_",
    b"PROOFRUN_",
    b"PYTHONPATH",
    b"PYTHONHOME",
    b"PYTHONUSERBASE",
)
_KEPT_FOR_LOADING = (b"LD_LIBRARY_PATH", b"DYLD_", b"GIT_EXEC_PATH", b"SUDO_UID")


def daemon_argv() -> list[str]:
    return [sys.executable, "-P", "-m", "proofrund"]


def log_path() -> bytes:
    return wire.socket_path().removesuffix(b".sock") + b".log"


def start_daemon(asked: bool = False, wait: bool = True) -> bool:
    """Whether one is now listening. Unless `asked`, none is started in CI or with a read-only home."""
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    if not asked and (in_ci or not os.access(os.path.expanduser("~"), os.W_OK)):
        return False
    path = wire.socket_path()
    before = _stamp(path)
    kept = (*_KEPT, *_KEPT_FOR_LOADING, *wire.CONTEXT)
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        if not wire.is_private(path):
            return False
        with open(log_path(), "wb") as log:
            daemon = subprocess.Popen(
                [*daemon_argv(), "--on-demand"],
                env={name: value for name, value in os.environb.items() if name.startswith(kept)},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
    except OSError:
        return False
    deadline = time.monotonic() + (_START_SECONDS if wait else 0)
    while time.monotonic() < deadline:
        if _stamp(path) not in (None, before):
            return True
        if daemon.poll() is not None:
            return daemon.returncode == 0  # another one won the race
        time.sleep(0.004)
    return False


def _stamp(path: bytes) -> tuple[int, int] | None:
    with suppress(OSError):
        return (info := os.stat(path)).st_ino, info.st_ctime_ns
    return None
