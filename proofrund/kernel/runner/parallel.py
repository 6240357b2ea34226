"""Runs several commands, one after another or side by side."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress

from proofrund.kernel.host import signals
from proofrund.kernel.host.process import Caller
from proofrund.kernel.host.streams import Streams, readable
from proofrund.kernel.host.wakeup_pipe import WakeupPipe
from proofrund.wire import write_all

RunOne = Callable[[str, Caller], bool]


def run_each(
    names: Sequence[str],
    jobs: int,
    caller: Caller,
    run_one: RunOne,
    waits_for: Mapping[str, Collection[str]] = {},
) -> bool:
    """Calls `run_one` for every name, and returns True if all succeeded.

    A name starts once those that it `waits_for` have ended. They must come before it in `names`.
    In parallel, checks get no input, and each check's output is printed in one piece when it ends.
    """
    if jobs == 1 or len(names) < 2:
        return all([run_one(name, caller) for name in names])  # noqa: C419 - the rest must run after a failure
    from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

    printing = threading.Lock()

    def run_buffered(name: str, control: int) -> bool:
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
        waiting = dict(zip(names, controls, strict=True))
        running: dict[Future[bool], str] = {}
        succeeded = True
        while waiting or running:
            unfinished = {*waiting, *running.values()}
            ready = [name for name in waiting if unfinished.isdisjoint(waits_for.get(name, ()))]
            for name in ready[: jobs - len(running)]:
                running[pool.submit(run_buffered, name, waiting.pop(name))] = name
            for ended in wait(running, return_when=FIRST_COMPLETED).done:
                del running[ended]
                succeeded &= ended.result()
        return succeeded


@contextmanager
def _copies_of_control(caller: Caller, count: int) -> Iterator[list[int]]:
    """Yields one control pipe per run, and forwards the caller's signals and exit to all of them."""
    done = WakeupPipe()
    with ExitStack() as closing:
        pipes = [signals.control_pipe() for _ in range(count)]
        for reader, writer in pipes:
            closing.callback(os.close, reader)
            closing.callback(os.close, writer)

        def copy() -> None:
            request = b"?"
            while request and done.fileno() not in (ready := readable([caller.control, done.fileno()], 3600)):
                if ready:
                    request = os.read(caller.control, 1)
                    # Reversed, so that a queued run gets the signal before an earlier run ends and starts it.
                    for _, writer in reversed(pipes):
                        with suppress(BlockingIOError):
                            os.write(writer, request or signals.CANCEL)
                    if request == signals.SUSPEND:
                        time.sleep(0.1)  # the runs may be threads of the process about to be stopped
                        caller.suspend()

        copier = threading.Thread(target=copy, daemon=True)
        copier.start()
        closing.callback(copier.join)
        closing.callback(done.wake)
        yield [reader for reader, _ in pipes]
