"""Kills processes that commands left running in a scratch copy, or under a tracer.

It finds them by an environment variable or by their tracer, since they may have left their process groups.
"""

import os
import signal
from collections.abc import Callable
from contextlib import suppress

MARK = "PROOFRUN_COPY"
"""Every command in a copy gets this variable, and its children inherit it."""
_MAX_ROUNDS = 20


def end(slot: bytes) -> None:
    end_marked(MARK, slot)


def end_marked(variable: str, value: bytes) -> None:
    mark = b"%b=%b" % (variable.encode(), value)
    _end_all(lambda pid: mark in _about(pid, "environ").split(b"\0"))


def end_traced(argument: bytes) -> None:
    """Kills the processes whose tracer was started with this argument."""
    tracers = [pid for pid in _processes() if argument in _about(pid, "cmdline").split(b"\0")]
    lines = {b"TracerPid:\t%d" % pid for pid in tracers}
    _end_all(lambda pid: not lines.isdisjoint(_about(pid, "status").split(b"\n")))


def _end_all(is_left: Callable[[int], bool]) -> None:
    for _ in range(_MAX_ROUNDS):  # a process may fork between the listing and the signal
        if not (found := [pid for pid in _processes() if is_left(pid)]):
            return
        for pid in found:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)


def _processes() -> list[int]:
    names = os.listdir("/proc") if os.path.isdir("/proc") else []
    return [int(name) for name in names if name.isdigit() and int(name) != os.getpid()]


def _about(pid: int, what: str) -> bytes:
    with suppress(OSError), open(f"/proc/{pid}/{what}", "rb") as file:
        return file.read()
    return b""
