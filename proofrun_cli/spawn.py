"""Starts a daemon that inherits no pipe, folder, terminal or secret from the process that starts it."""

import os
import subprocess
import sys
import time
from contextlib import suppress

from proofrun_cli import client, host
from proofrun_cli.host import processes
from proofrund import wire
from proofrund.kernel.host import peers

_START_SECONDS = 10
_RESTART_NS = 1_500_000_000
# Names match exactly. As prefixes, HOME and LANG would admit HOMEBREW_GITHUB_API_TOKEN and LANGSMITH_API_KEY.
_KEPT = {
    *wire.USER_VARIABLES,
    *wire.ZONE_VARIABLES,
    *(b"PATH", b"LANG", b"LC_ALL", b"LC_CTYPE", b"TMPDIR", b"XDG_RUNTIME_DIR", b"XDG_CACHE_HOME"),
    *(b"PYTHONPATH", b"PYTHONHOME", b"PYTHONUSERBASE", b"LD_LIBRARY_PATH", b"DYLD_LIBRARY_PATH"),
    *(b"GIT_EXEC_PATH", b"SUDO_UID", b"PROOFRUN_WATCHER", b"WATCHMAN_SOCK"),
}


def daemon_argv() -> list[str]:
    return [sys.executable, "-P", "-m", "proofrund"]


def daemon_environment() -> dict[bytes, bytes]:
    kept = {name: value for name, value in host.ENVIRONMENT.items() if name in _KEPT}
    return kept | wire.git_settings(host.ENVIRONMENT)


def log_path() -> bytes:
    return wire.socket_path().removesuffix(b".sock") + b".log"


def start_daemon(asked: bool = False, wait: bool = True) -> bool:
    """Starts a daemon, and returns True if one is now listening.

    Unless the user `asked` for it, none is started where `is_wanted_here` is false.
    """
    if not asked and not is_wanted_here():
        return False
    path = wire.socket_path()
    before, last_start = _stamp(path), _stamp(log_path())
    if not wait and last_start and 0 <= time.time_ns() - last_start[1] < _RESTART_NS:
        return False  # otherwise each prompt would start another while the last is still starting
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        if not wire.is_private(path):
            return False
        with open(log_path(), "wb") as log:
            daemon = subprocess.Popen(
                [*daemon_argv(), "--on-demand"],
                env=daemon_environment(),
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **processes.DETACHED,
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


def is_wanted_here() -> bool:
    """True unless this is CI, a sandbox or a read-only home.

    A daemon started in a sandbox would hold the user's socket, and be useless to anyone outside.
    """
    is_home_writable = os.access(os.path.expanduser("~"), os.W_OK)
    return not client.is_in_ci() and is_home_writable and not peers.is_sandboxed(os.getpid())


def _stamp(path: bytes) -> tuple[int, int] | None:
    with suppress(OSError):
        return (info := os.stat(path)).st_ino, info.st_ctime_ns
    return None
