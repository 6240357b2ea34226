"""The processes that a test has caused, orphans included."""

import ctypes
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.support import until

_SET_CHILD_SUBREAPER = 36


class Process(NamedTuple):
    pid: int
    argv: bytes
    """Empty for a zombie."""

    @property
    def is_daemon(self):
        return b"\0-m\0proofrund\0" in self.argv


class Descendants:
    def __init__(self):
        self._earlier = set(children_of(os.getpid()))

    def all(self):
        found, waiting = [], [pid for pid in children_of(os.getpid()) if pid not in self._earlier]
        while waiting:
            with suppress(OSError):
                pid = waiting.pop()
                found.append(Process(pid, Path(f"/proc/{pid}/cmdline").read_bytes()))
                waiting += children_of(pid)
        return found

    def daemons(self):
        """Not a daemon's own child, which looks like it until it has started its program."""
        ours = children_of(os.getpid())
        return [process.pid for process in self.all() if process.is_daemon and process.pid in ours]

    def strays(self):
        """All but the daemon, after reaping what init would have. A daemon's zombies stay in the list."""
        for pid in set(children_of(os.getpid())) - self._earlier:
            os.waitpid(pid, os.WNOHANG)
        return [process for process in self.all() if not process.is_daemon]

    def assert_no_strays(self):
        try:
            until(lambda: not self.strays())
        except AssertionError:
            raise AssertionError(f"left behind: {self.strays()}") from None


@contextmanager
def adopting_orphans():
    prctl, descendants = ctypes.CDLL(None).prctl, Descendants()
    assert prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    try:
        yield descendants
    finally:
        while left := descendants.all():
            for process in left:
                kill(process.pid)
            descendants.strays()
        prctl(_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def kill(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def timed(act):
    """The span over which to spread kills, however loaded the machine is."""
    began = time.monotonic()
    act()
    return time.monotonic() - began


def after(seconds, process):
    """Returns once the process has ended, or that much time has passed."""
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)


def children_of(pid):
    found = []
    for thread in os.listdir(f"/proc/{pid}/task"):
        with suppress(OSError):
            found += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_text().split())
    return found
