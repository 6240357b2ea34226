"""Handles signals, and makes the control pipes that carry a caller's signals to its runs as single bytes."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
"""The signals that ask a process to end."""
CANCEL, SUSPEND = bytes([signal.SIGTERM]), bytes([signal.SIGSTOP])
"""Bytes to write to a control pipe."""


def control_pipe() -> tuple[int, int]:
    """Returns the reading and the writing end. Writing never blocks."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    return reader, writer


def reset_inherited() -> None:
    """Unblocks and restores the signals that the parent process blocked or ignored.

    Checks would inherit those settings, and with SIGCHLD ignored every check would seem to exit 0.
    """
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    # Python itself ignores these two, and restores them in its children.
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Delays the signals that end a process until the block is over.

    For example, a signal between moving a file and recording how to undo the move would lose the file.
    """
    held: list[int] = []
    try:
        with ExitStack() as handlers:
            for number in ENDING:
                before = signal.signal(number, lambda caught, _: held.append(caught))
                handlers.callback(signal.signal, number, before)
            yield
    finally:
        if held:
            signal.raise_signal(held[0])
