"""Running several declared checks, one after another or side by side."""

import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from proofrund.core.config import CONFIG_NAME
from proofrund.core.errors import ProofRunError
from proofrund.core.status import Status
from proofrund.core.text import printable
from proofrund.service.overview import swept_overview
from proofrund.service.worktree import Project
from proofrund.system.bell import Bell
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller
from proofrund.system.streams import Streams, readable
from proofrund.wire import write_all

RunOne = Callable[[str, Caller], bool]


def choose(project: Project, only: Sequence[str], skip_passing: bool, progress: Progress) -> list[str]:
    """In declared order."""
    declared = project.config.checks
    if not project.has_config:
        raise ProofRunError(f"no {CONFIG_NAME} here or above; run `proofrun init` first")
    if not declared:
        raise ProofRunError(f"{CONFIG_NAME} declares no checks, so there is nothing to run")
    if unknown := sorted(set(only) - declared.keys()):
        raise ProofRunError(
            printable(f"{CONFIG_NAME} has no check named {', '.join(unknown)}, only {', '.join(declared)}")
        )
    names = [name for name in declared if name in only or not only]
    if skip_passing:
        found = swept_overview(project, progress)
        names = [name for name in names if found.named(name).standing.status is not Status.PASS]
    return names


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
    over = Bell()
    with ExitStack() as closing:
        pipes = [os.pipe() for _ in range(count)]
        for reader, writer in pipes:
            closing.callback(os.close, reader)
            closing.callback(os.close, writer)
            os.set_blocking(writer, False)

        def copy() -> None:
            order = b"?"
            while order and over.fileno() not in (ready := readable([caller.control, over.fileno()], 3600)):
                if ready:
                    order = os.read(caller.control, 1)
                    for _, writer in reversed(pipes):  # a run that waits must hear before its turn comes
                        with suppress(BlockingIOError):
                            os.write(writer, order or bytes([signal.SIGTERM]))
                    if order == bytes([signal.SIGTSTP]):
                        time.sleep(0.1)  # the runs may be threads of the process about to be stopped
                        caller.suspend()

        copier = threading.Thread(target=copy, daemon=True)
        copier.start()
        closing.callback(copier.join)
        closing.callback(over.ring)
        yield [reader for reader, _ in pipes]
