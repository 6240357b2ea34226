"""Kills processes that a scratch copy's commands left running, so that they cannot write to the copy.

It finds them by an environment variable, since they may have left their process groups.
"""

import os
import signal
from contextlib import suppress

MARK = "PROOFRUN_COPY"
"""Every command in a copy gets this variable, and its children inherit it."""
_MAX_ROUNDS = 20


def end(slot: bytes) -> None:
    mark = b"%b=%b" % (MARK.encode(), slot)
    for _ in range(_MAX_ROUNDS):  # a process may fork between the listing and the signal
        if not (found := [pid for pid in _processes() if mark in _environment(pid)]):
            return
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _processes() -> list[int]:
    names = os.listdir("/proc") if os.path.isdir("/proc") else []
    return [int(name) for name in names if name.isdigit() and int(name) != os.getpid()]


def _environment(pid: int) -> list[bytes]:
    with suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
        return file.read().split(b"\0")
    return []
