"""Samples the processes that a run starts. It shows the ones that no hook reached.

A sample can miss a process that lives for only a few milliseconds, so it may add to what is known of a
run, and never proves that something did not run.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Self

HAS_PROC = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
"""Without it, as on macOS, a sample lacks the outputs, and the variables of a process that guards them."""
_FIRST_SECONDS, _LONGEST_SECONDS, _SLOWING = 0.005, 0.1, 1.1
_MAX_PROCESSES = 5000


class SeenProcess(NamedTuple):
    program: bytes
    """The real path of its executable."""
    argv: tuple[bytes, ...]
    cwd: bytes
    env: dict[bytes, bytes]
    stdout: bytes = b""
    """As Linux names it: a path, or `pipe:[NUMBER]`. It is empty if it is not known."""
    stderr: bytes = b""


class Descendants:
    def __init__(self) -> None:
        self._seen: dict[tuple[int, bytes], SeenProcess] = {}
        self._over = threading.Event()
        self._sampler: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        if self._sampler:
            self._sampler.join()

    @property
    def seen(self) -> list[SeenProcess]:
        return list(self._seen.values())

    def follow(self, pid: int) -> None:
        self._sampler = threading.Thread(target=self._sample, args=(pid,), daemon=True)
        self._sampler.start()

    def _sample(self, top: int) -> None:
        # psutil lists all of the machine's processes for each sample, and cannot name their outputs.
        look = self._look_in_proc if HAS_PROC else self._ask_psutil
        pause = _FIRST_SECONDS
        while not self._over.wait(pause) and len(self._seen) < _MAX_PROCESSES:
            look(top)
            pause = min(pause * _SLOWING, _LONGEST_SECONDS)

    def _look_in_proc(self, top: int) -> None:
        for pid in _family(top):
            with suppress(OSError):  # it has ended, or is another user's
                self._note(pid)

    def _note(self, pid: int) -> None:
        line = _read(pid, b"cmdline")
        if line and (pid, line) not in self._seen:
            program, cwd, *outputs = (
                os.readlink(b"/proc/%d/%b" % (pid, link)) for link in (b"exe", b"cwd", b"fd/1", b"fd/2")
            )
            env = {
                name: value
                for name, _, value in (each.partition(b"=") for each in _read(pid, b"environ").split(b"\0"))
            }
            if _read(pid, b"cmdline") == line:  # or it has called `exec` meanwhile
                argv = tuple(line.split(b"\0")[:-1])
                self._seen[pid, line] = SeenProcess(program, argv, cwd, env, *outputs)

    def _ask_psutil(self, top: int) -> None:
        import psutil

        family = []
        with suppress(psutil.Error, OSError):
            family = [parent := psutil.Process(top), *parent.children(recursive=True)]
        for process in family:
            with suppress(psutil.Error, OSError):
                words = process.cmdline()
                key = process.pid, b"\0".join(argv := tuple(map(os.fsencode, words)))
                if words and key not in self._seen:
                    facts = process.as_dict(["exe", "cwd", "environ"])  # what is denied is None
                    variables = (facts["environ"] or {}).items()
                    env = {os.fsencode(name): os.fsencode(value) for name, value in variables}
                    if facts["exe"] and facts["cwd"] and process.cmdline() == words:
                        program, cwd = os.fsencode(facts["exe"]), os.fsencode(facts["cwd"])
                        self._seen[key] = SeenProcess(program, argv, cwd, env)


def _family(pid: int) -> Iterator[int]:
    waiting = [pid]
    while waiting:
        yield (pid := waiting.pop())
        with suppress(OSError):
            for thread in os.listdir(b"/proc/%d/task" % pid):
                waiting += map(int, _read(pid, b"task/%b/children" % thread).split())


def _read(pid: int, name: bytes) -> bytes:
    with open(b"/proc/%d/%b" % (pid, name), "rb", buffering=0) as file:
        return file.read()
