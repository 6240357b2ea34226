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
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, starmap
from typing import IO

from proofrund.kernel.host.bulk_stat import MAX_ENTRIES, PackedFolder, changed_in, pack
from proofrund.kernel.host.files import Reading

KnownFolder = tuple[bytes, dict[bytes, Reading], bytes]
"""A folder's absolute path, the readings of its files, and its stamp when it was listed.

Another thread may change the readings during a sweep, so they are only ever copied in one step.
"""
_Batch = Sequence[KnownFolder]

_FILES_PER_BATCH = MAX_ENTRIES // 2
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
    answers: dict[int, list[int]] = {}

    def delegate() -> None:
        with suppress(OSError, EOFError):
            worker = _Worker.ready()
            asked: deque[int] = deque()
            for number, batch in _taken_from(waiting):
                worker.ask(_packed(batch))
                asked.append(number)
                if len(asked) > 1:  # With one batch in hand, the worker never waits for this thread.
                    answers[asked.popleft()] = worker.answer()
            for number in asked:
                answers[number] = worker.answer()
            _idle.append(worker)
        _free_cpus.release()

    if in_parallel:
        for _ in range(len(batches) // _BATCHES_PER_PROCESS - 1):
            if not _free_cpus.acquire(blocking=False):
                break
            threading.Thread(target=delegate, daemon=True, name="stat worker").start()
    for number, batch in _taken_from(waiting):
        answers[number] = changed_in(_packed(batch))
    # Repeating a worker's last batches takes no longer than waiting for them, and cannot hang.
    for number in reversed(range(len(batches))):
        if number not in answers:
            answers[number] = changed_in(_packed(batches[number]))
    changed = (batch[position][0] for number, batch in enumerate(batches) for position in answers[number])
    return list(dict.fromkeys(changed))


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
            return _idle.pop()._after_an_answer()
        return cls()._after_an_answer()

    def _after_an_answer(self) -> "_Worker":
        self.ask([])
        self.answer()
        return self

    def ask(self, batch: list[PackedFolder]) -> None:
        with self._closed_on_failure():
            _send(self._requests, marshal.dumps(batch, 2))

    def answer(self) -> list[int]:
        """Returns the positions of the changed folders in the oldest batch that it has not answered yet."""
        with self._closed_on_failure():
            changed: list[int] = marshal.loads(_receive(self._answers))
        return changed

    @contextmanager
    def _closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError):
            self._answers.close()
            self._requests.close()
            raise


def _packed(batch: _Batch) -> list[PackedFolder]:
    return list(starmap(pack, batch))


def _batches(folders: Sequence[KnownFolder]) -> Iterator[_Batch]:
    batch: list[KnownFolder] = []
    size = 0
    for folder in folders:
        for piece in _pieces(*folder) if len(folder[1]) >= _FILES_PER_BATCH else (folder,):
            batch.append(piece)
            if (size := size + len(piece[1]) + 1) >= _FILES_PER_BATCH:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _pieces(path: bytes, readings: dict[bytes, Reading], listed: bytes) -> Iterator[KnownFolder]:
    entries = iter(readings.copy().items())
    yield path, dict(islice(entries, _FILES_PER_BATCH)), listed
    while piece := dict(islice(entries, _FILES_PER_BATCH)):
        yield path, piece, listed


def _taken_from(waiting: deque[tuple[int, _Batch]]) -> Iterator[tuple[int, _Batch]]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_SIZE_BYTES) + message)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes:
    """Returns the next message. Raises EOFError if the stream ends first."""
    return _read(stream, int.from_bytes(_read(stream, _SIZE_BYTES)))


def _read(stream: IO[bytes], size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (chunk := stream.read(size - len(data))):
            raise EOFError
        data += chunk
    return data


def _serve() -> None:
    # A buffer could hold a request that `select` then does not see.
    with suppress(EOFError, BrokenPipeError), open(0, "rb", buffering=0) as requests:
        while select.select([requests], [], [], _IDLE_SECONDS)[0]:
            _send(sys.stdout.buffer, marshal.dumps(changed_in(marshal.loads(_receive(requests)))))


if __name__ == "__main__":
    _serve()
