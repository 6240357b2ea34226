"""Starts and ends other processes, and makes the FIFOs through which a shell reaches the daemon."""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`, which is slow
import os

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ENDING_SIGNALS = (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGQUIT)
DETACHED: "dict[str, Any]" = {"start_new_session": True}
"""Options for `subprocess` that keep a child away from our terminal and its signals."""


def in_background(work: "Callable[[], None]", keep: tuple[int, ...] = ()) -> None:
    """Runs `work` in a detached child that holds no descriptor of ours but `keep`, and returns at once."""
    if os.fork():
        return
    try:
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
        first = 3
        for kept in sorted(keep):
            os.closerange(first, kept)
            first = kept + 1
        os.closerange(first, 256)
        os.setsid()
        work()
    finally:
        os._exit(0)


def kill(pid: int) -> None:
    try:
        os.kill(pid, _signal.SIGKILL)
    except ProcessLookupError:
        return


def notify(pid: int) -> None:
    """Sends SIGURG, which does no harm if the shell has since replaced itself with another program."""
    os.kill(pid, _signal.SIGURG)


def make_private_fifo(path: bytes) -> None:
    try:
        os.mkfifo(path, 0o600)
    except FileExistsError:
        return


def reader_has_gone(fd: int) -> bool:
    import select

    reader = select.poll()
    reader.register(fd, select.POLLOUT)  # with an empty mask, macOS would not even report a hang-up
    return any(event & (select.POLLERR | select.POLLHUP) for _, event in reader.poll(0))
