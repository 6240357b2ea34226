"""Forwards a check's output to the caller as it arrives, and passes a copy on to be stored."""

import os
import selectors
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import NamedTuple, Self

from proofrund.kernel.host.wakeup_pipe import WakeupPipe
from proofrund.wire import write_all

_CHUNK = 1 << 16
_LONGEST_WAIT_SECONDS = 3600
_LINGER_SECONDS = 0.05
_MAX_CHUNKS_AFTER_EXIT = 256
# On macOS, `poll` does not work on terminals.
_SELECTOR = selectors.SelectSelector if sys.platform == "darwin" else selectors.PollSelector


OutputSink = Callable[[bytes, int], None]
"""Receives each chunk of output and its stream number, 1 or 2. Calls never overlap."""


class Streams(NamedTuple):
    stdin: int
    stdout: int
    stderr: int

    def say(self, text: str) -> None:
        write_all(self.stdout, text.encode())

    def warn(self, text: str) -> None:
        write_all(self.stderr, text.encode())


def readable(fds: Iterable[int], seconds: float) -> list[int]:
    """Waits up to `seconds` for input, and returns the descriptors that have some."""
    with _SELECTOR() as selector:
        for fd in fds:
            selector.register(fd, selectors.EVENT_READ)
        return [key.fd for key, _ in selector.select(min(seconds, _LONGEST_WAIT_SECONDS))]


def _discard_the_rest(source: int) -> None:
    """Starts a detached process that reads `source` until its last writer closes it.

    Without a reader, a writer dies of SIGPIPE. Passing the output on would hold the caller's pipe open.
    """
    os.set_blocking(source, True)
    with suppress(OSError):  # the run's result matters more
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
            start_new_session=True,
        )


class Relay:
    """Connects a check to the caller's streams.

    The check gets a terminal where the caller has one, so that colours and debuggers work, and otherwise
    pipes.
    """

    def __init__(self, caller: Streams, capture: OutputSink) -> None:
        self.is_interactive = os.isatty(caller.stdin) and os.isatty(caller.stdout)
        self.spares_leftovers = False
        """Whether processes that the check leaves running can go on writing once the relay has closed."""
        self._caller = caller
        self._capture = capture
        self._capturing = threading.Lock()
        self._over = WakeupPipe()
        self._our_ends, self._child_ends = ExitStack(), ExitStack()
        self._routes: dict[int, int] = {}
        self._still_open: list[int] = []
        self._copiers: list[threading.Thread] = []
        stdout = self._open(caller.stdout)
        # If both streams have the same destination, sharing one channel keeps them in order.
        stderr = stdout if os.path.sameopenfile(caller.stdout, caller.stderr) else self._open(caller.stderr)
        self.child = Streams(stdout if self.is_interactive else caller.stdin, stdout, stderr)
        self.resize()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child_ends.close()
        self._over.wake()
        for copier in self._copiers:
            copier.join()
        if self.spares_leftovers:
            for source in self._still_open:
                _discard_the_rest(source)
        self._our_ends.close()

    def start(self) -> None:
        self._child_ends.close()
        for source, destination in self._routes.items():
            self._copiers.append(threading.Thread(target=self._copy, args=(source, destination), daemon=True))
            self._copiers[-1].start()

    def pass_keys(self) -> bool:
        """Forwards the caller's keystrokes to the check. Returns False once the caller's input has closed."""
        try:
            keys = os.read(self._caller.stdin, 1024)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        with suppress(OSError):  # keys are dropped once a check that reads none has a full terminal
            os.write(next(iter(self._routes)), keys)
        return bool(keys)

    def resize(self) -> None:
        for ours, callers in self._routes.items():
            with suppress(termios.error):
                termios.tcsetwinsize(ours, termios.tcgetwinsize(callers))

    def _open(self, destination: int) -> int:
        ours, child_end = os.openpty() if os.isatty(destination) else os.pipe()
        self._our_ends.callback(os.close, ours)
        self._child_ends.callback(os.close, child_end)
        os.set_blocking(ours, False)
        if os.isatty(child_end):
            modes = termios.tcgetattr(child_end)
            modes[1] &= ~termios.OPOST  # the caller's terminal adds the carriage returns
            termios.tcsetattr(child_end, termios.TCSANOW, modes)
        self._routes[ours] = destination
        return child_end

    def _copy(self, source: int, destination: int) -> None:
        while self._over.fileno() not in readable([source, self._over.fileno()], _LONGEST_WAIT_SECONDS):
            if not self._copy_chunk(source, destination):
                return
        # A process that the check left behind may hold the other end open, and even keep writing.
        deadline = time.monotonic() + _LINGER_SECONDS
        for _ in range(_MAX_CHUNKS_AFTER_EXIT):
            if not readable([source], deadline - time.monotonic()):
                break
            if not self._copy_chunk(source, destination):
                return
        self._still_open.append(source)

    def _copy_chunk(self, source: int, destination: int) -> bool:
        try:
            chunk = os.read(source, _CHUNK)
        except OSError as error:  # a closed terminal raises EIO
            return isinstance(error, BlockingIOError)
        with self._capturing:
            self._capture(chunk, 1 if destination == self._caller.stdout else 2)
        write_all(destination, chunk)
        return bool(chunk)
