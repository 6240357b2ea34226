"""Shares the stat calls of a large sweep with worker processes. Threads would only compete for the GIL.

A worker keeps nothing between batches, and exits when it is idle or its parent has gone. Whatever a worker
does not answer is checked by the caller, so one that fails costs only time.
"""

import marshal
import os
import select
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO

from proofrund.kernel.host.files import Reading, all_hold

KnownFolder = tuple[bytes, Mapping[bytes, Reading], bytes]
"""A folder's absolute path, the readings of its files, and its stamp when it was listed."""
_Batch = Sequence[KnownFolder]

_FILES_PER_BATCH = 500
_BATCHES_PER_PROCESS = 4
_MAX_WORKERS = 5
_IDLE_SECONDS = 60
_SIZE_BYTES = 4
if sys.platform == "linux":
    _CPUS = len(os.sched_getaffinity(0))
else:
    _CPUS = os.cpu_count() or 1

_idle: deque["_Worker"] = deque()
_free_cpus = threading.Semaphore(min(_CPUS - 1, _MAX_WORKERS))


def changed_among(folders: Sequence[KnownFolder], in_parallel: bool) -> list[bytes]:
    """Returns the paths of the folders whose stamp, or the stamp of one of whose files, has changed."""
    batches = list(_batches(folders))
    waiting = deque(enumerate(batches))
    answers: dict[int, list[bytes]] = {}

    def delegate() -> None:
        with suppress(OSError, EOFError):
            worker = _Worker.ready()
            for number, batch in _taken_from(waiting):
                answers[number] = worker.changed_in(batch)
            _idle.append(worker)
        _free_cpus.release()

    if in_parallel:
        for _ in range(len(batches) // _BATCHES_PER_PROCESS - 1):
            if not _free_cpus.acquire(blocking=False):
                break
            threading.Thread(target=delegate, daemon=True, name="stat worker").start()
    for number, batch in _taken_from(waiting):
        answers[number] = _changed_in(batch)
    # Repeating a worker's last batch takes no longer than waiting for it, and cannot hang.
    return [
        path
        for number, batch in enumerate(batches)
        for path in (answers[number] if number in answers else _changed_in(batch))
    ]


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        threading.Thread(target=self._process.wait, daemon=True, name="stat worker's exit").start()

    @classmethod
    def ready(cls) -> "_Worker":
        """Returns a worker that has just answered, so that no batch waits for one to start."""
        with suppress(IndexError, OSError, EOFError):
            (worker := _idle.pop()).changed_in([])
            return worker
        (worker := cls()).changed_in([])
        return worker

    def changed_in(self, batch: _Batch) -> list[bytes]:
        try:
            _send(self._requests, marshal.dumps(batch, 2))  # type: ignore[arg-type]
            changed: list[bytes] = marshal.loads(_receive(self._answers))
        except (OSError, EOFError):
            self._answers.close()
            self._requests.close()
            raise
        return changed


def _changed_in(batch: _Batch) -> list[bytes]:
    return [path for path, readings, listed in batch if not all_hold(path, readings, listed)]


def _batches(folders: Sequence[KnownFolder]) -> Iterator[_Batch]:
    start = size = 0
    for end, (_, readings, _) in enumerate(folders, 1):
        size += len(readings) + 1
        if size >= _FILES_PER_BATCH or end == len(folders):
            yield folders[start:end]
            start, size = end, 0


def _taken_from(waiting: deque[tuple[int, _Batch]]) -> Iterator[tuple[int, _Batch]]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_SIZE_BYTES) + message)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    """Returns the next message. If the stream ends first, `marshal` raises EOFError on what is returned."""
    return stream.read(int.from_bytes(stream.read(_SIZE_BYTES)))


def _serve() -> None:
    with suppress(EOFError, BrokenPipeError):
        while select.select([sys.stdin], [], [], _IDLE_SECONDS)[0]:
            _send(sys.stdout.buffer, marshal.dumps(_changed_in(marshal.loads(_receive(sys.stdin.buffer)))))


if __name__ == "__main__":
    _serve()
