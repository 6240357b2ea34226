"""Wakes a thread or an event loop from any other thread, without ever blocking."""

import os
from contextlib import suppress


class WakeupPipe:
    """A pipe that is readable from a call to `wake` until a call to `clear`.

    It closes only when its last reference is dropped, so calling `wake` is always safe.
    """

    def __init__(self) -> None:
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._reader, False)
        os.set_blocking(self._writer, False)

    def fileno(self) -> int:
        return self._reader

    def wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, b"!")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._reader, 1 << 16)

    def __del__(self) -> None:
        os.close(self._reader)
        os.close(self._writer)
