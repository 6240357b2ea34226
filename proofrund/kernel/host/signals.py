"""Signals, and the control pipes that carry a caller's signals to its runs as single bytes."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

ENDING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
"""The signals that ask a process to end."""
CANCEL, SUSPEND = bytes([signal.SIGTERM]), bytes([signal.SIGTSTP])
"""Orders for a control pipe."""


def control_pipe() -> tuple[int, int]:
    """Returns the reading and the writing end. Writing never blocks."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    return reader, writer


def reset_inherited() -> None:
    """Checks would inherit what our starter ignored or blocked, and without SIGCHLD all would exit 0."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {
        signal.SIGPIPE,
        signal.SIGXFSZ,
    }:  # Python's own, and it restores them
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal waits until the end: between a move and the note of how to undo it, it would lose a file."""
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
