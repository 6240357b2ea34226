"""Ending what a copy's commands left running outside their process groups, lest it write to the copy."""

import os
import signal
from contextlib import suppress

MARK = "PROOFRUN_COPY"
"""Every command in a copy gets this variable, and hands it down."""
_MAX_ROUNDS = 20


def end(slot: bytes) -> None:
    mark = b"%b=%b" % (MARK.encode(), slot)
    for _ in range(_MAX_ROUNDS):  # one may fork between the look and the signal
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
