"""Opens the daemon's end of the two FIFOs through which a shell asks for its prompt."""

import os
import select
from contextlib import ExitStack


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
