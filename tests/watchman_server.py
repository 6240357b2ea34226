"""A Watchman of one's own, so that no test or benchmark touches the user's."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def own_watchman():
    """Yields the process. Daemons that start meanwhile find it by WATCHMAN_SOCK."""
    with (
        tempfile.TemporaryDirectory(prefix="wm", dir="/tmp") as folder,
        watchman_at(folder) as server,
        patch.dict(os.environ, WATCHMAN_SOCK=f"{folder}/sockname"),
    ):
        yield server


@contextmanager
def watchman_at(folder):
    Path(folder, "sockname").unlink(missing_ok=True)
    places = [f"--{name}={folder}/{name}" for name in ("sockname", "statefile", "logfile", "pidfile")]
    with subprocess.Popen(["watchman", "--foreground", "--no-save-state", *places]) as server:
        try:
            while not os.path.exists(f"{folder}/sockname"):
                assert server.poll() is None, "Watchman did not start"
                time.sleep(0.01)
            yield server
        finally:
            server.kill()
