"""Runs several commands, one after another or side by side."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from proofrund.kernel.host import signals
from proofrund.kernel.host.process import Caller
from proofrund.kernel.host.streams import Streams, readable
from proofrund.kernel.host.wakeup_pipe import WakeupPipe
from proofrund.wire import write_all

RunOne = Callable[[str, Caller], bool]


def run_each(names: Sequence[str], jobs: int, caller: Caller, run_one: RunOne) -> bool:
    """Whether all went well. Side by side, checks get no input and each one's output comes in one piece."""
    if jobs == 1 or len(names) < 2:
        return all([run_one(name, caller) for name in names])  # noqa: C419 - a failure stops none of the rest
    from concurrent.futures import ThreadPoolExecutor

    printing = threading.Lock()

    def run_apart(name: str, control: int) -> bool:
        with open(os.devnull, "rb") as nothing, tempfile.TemporaryFile(buffering=0) as output:
            streams = Streams(nothing.fileno(), output.fileno(), output.fileno())
            try:
                return run_one(name, caller._replace(streams=streams, control=control, pid=None))
            finally:
                output.seek(0)
                with printing:
                    while chunk := output.read(1 << 16):
                        write_all(caller.streams.stdout, chunk)

    with _copies_of_control(caller, len(names)) as controls, ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(run_apart, names, controls)))


@contextmanager
def _copies_of_control(caller: Caller, count: int) -> Iterator[list[int]]:
    """Every run must hear of the caller's signals, and of the caller's end."""
    over = WakeupPipe()
    with ExitStack() as closing:
        pipes = [signals.control_pipe() for _ in range(count)]
        for reader, writer in pipes:
            closing.callback(os.close, reader)
            closing.callback(os.close, writer)

        def copy() -> None:
            order = b"?"
            while order and over.fileno() not in (ready := readable([caller.control, over.fileno()], 3600)):
                if ready:
                    order = os.read(caller.control, 1)
                    for _, writer in reversed(pipes):  # a run that waits must hear before its turn comes
                        with suppress(BlockingIOError):
                            os.write(writer, order or signals.CANCEL)
                    if order == signals.SUSPEND:
                        time.sleep(0.1)  # the runs may be threads of the process about to be stopped
                        caller.suspend()

        copier = threading.Thread(target=copy, daemon=True)
        copier.start()
        closing.callback(copier.join)
        closing.callback(over.ring)
        yield [reader for reader, _ in pipes]
