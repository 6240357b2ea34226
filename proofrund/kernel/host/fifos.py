"""Opens FIFOs: the two through which a shell asks for its prompt, and one that a command writes to."""

import os
import select
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import BinaryIO


class FifoPair:
    def __init__(self, incoming: bytes, outgoing: bytes) -> None:
        with ExitStack() as closing:
            # Holding both ends means no end-of-file between prompts, and no SIGPIPE.
            self.incoming = os.open(incoming, os.O_RDWR | os.O_NONBLOCK)
            closing.callback(os.close, self.incoming)
            self.outgoing = os.open(outgoing, os.O_RDWR | os.O_NONBLOCK)
            closing.pop_all()
        self._poll = select.poll()
        self._poll.register(self.incoming, select.POLLIN)

    def has_input(self, within_seconds: float = 0) -> bool:
        return bool(self._poll.poll(within_seconds * 1000))

    def close(self) -> None:
        os.close(self.incoming)
        os.close(self.outgoing)


@contextmanager
def read_in_thread(path: str, read: Callable[[BinaryIO], None]) -> Iterator[None]:
    """Makes a FIFO and has a thread read it. The input ends once the block and every writer have ended."""
    os.mkfifo(path, 0o600)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as incoming:
        os.set_blocking(incoming.fileno(), True)
        reader = Thread(target=read, args=[incoming], daemon=True)
        try:
            with open(path, "wb"):  # without a writer, the input would end before the command opens it
                reader.start()
                yield
        finally:
            reader.join()
