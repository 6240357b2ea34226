"""Runs a check's command as if the caller had typed it, even when the caller is another process."""

import os
import resource
import signal
import stat
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from proofrund.kernel.errors import CancelledError
from proofrund.kernel.host import signals, terminal_session
from proofrund.kernel.host.streams import OutputSink, Relay, Streams, readable
from proofrund.kernel.host.wakeup_pipe import WakeupPipe
from proofrund.kernel.log.records import Executable
from proofrund.kernel.text import printable, storable
from proofrund.wire import KEYS_OFF, KEYS_ON, write_all

TIMED_OUT, COULD_NOT_START = 124, 127
_GRACE_SECONDS = 2
# The guardian reads the check's process group, then waits for "over". If we die before sending the group,
# it finds the check in /proc, as the process that shares the guardian's standard output.
_GUARDIAN = """
if read group; then
    exec >&-
    read over || kill -s KILL -- "-$group"
else
    for process in /proc/[0-9]*; do
        group=${process#/proc/}
        [ "$group" != $$ ] && [ "$process/fd/1" -ef /proc/self/fd/1 ] && kill -s KILL -- "-$group"
    done
fi
"""


class Caller(NamedTuple):
    """The process that asked for a run, with everything that its commands inherit."""

    pid: int | None
    cwd: bytes
    env: Mapping[str, str]
    umask: int
    streams: Streams
    keyboard: threading.Event
    """Set while we may read the caller's terminal."""
    control: int
    """A pipe that carries the number of each signal that the caller gets. It closes when the caller exits."""
    limits: Mapping[int, tuple[int, int]] = {}
    is_unattended: bool = False
    """Whether to kill a command's process group when it exits, because no user is there to clean up."""
    withheld: frozenset[str] = frozenset()
    """Variables that commands do not inherit. Their values are still redacted from output."""
    passed_on: frozenset[str] = frozenset()
    """Variables that the user named for the commands. A container gets no others."""
    jobs: int = 1
    """How many items of a check may run at a time."""
    asked_at: float = float("inf")
    """When its request came, by `time.monotonic`. Every write that it made before then must be seen."""

    @contextmanager
    def silenced(self) -> Iterator["Caller"]:
        """Yields the same caller, for commands that get no input and whose output is only stored."""
        with open(os.devnull, "r+b") as nothing:
            yield self._replace(streams=Streams(*[nothing.fileno()] * 3), is_unattended=True)

    def suspend(self) -> None:
        """Stops the caller after Ctrl-Z. Call it once the caller's checks have stopped."""
        if self.pid:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGSTOP)


class ProcessExit(NamedTuple):
    exit_code: int
    duration_ms: int
    failure: Literal["timeout", "could not start"] | None = None


def resolve(program: str, folder: bytes, search_path: str) -> Executable | None:
    """Returns the executable file that would run for `program`, or None if there is none."""
    for path in program_paths(program, folder, search_path):
        if os.access(path, os.X_OK):
            with suppress(OSError):
                if stat.S_ISREG((info := os.stat(path)).st_mode):
                    return Executable(storable(os.path.normpath(path)), info.st_size, info.st_mtime_ns)
    return None


@lru_cache(maxsize=256)
def program_paths(program: str, folder: bytes, search_path: str) -> list[bytes]:
    """Returns the paths to try for `program`. Unlike in `shutil.which`, relative ones start at `folder`."""
    entries = [b""] if "/" in program else os.fsencode(search_path).split(b":")
    return [os.path.join(folder, entry, os.fsencode(program)) for entry in entries]


def execute(
    argv: Sequence[str],
    folder: bytes,
    env: Mapping[str, str],
    timeout: float | None,
    caller: Caller,
    capture: OutputSink,
    on_start: Callable[[int], None] = lambda pid: None,
) -> ProcessExit:
    """Runs a command to its end or its timeout, sending its output to both the caller and `capture`."""
    with Relay(caller.streams, capture) as relay, _guardian(relay.child.stdout) as guardian:
        supervisor = _Supervisor(caller, relay)
        supervisor.handle_pending_controls()
        started = time.monotonic()
        try:
            process, pid = _start(argv, folder, env, caller, relay)
        except OSError as error:
            message = f"proofrun: cannot start {printable(argv[0])}: {error.strerror}\n".encode()
            capture(message, 2)
            write_all(caller.streams.stderr, message)
            return ProcessExit(COULD_NOT_START, 0, "could not start")
        write_all(guardian, b"%d\n" % pid)
        relay.start()
        on_start(pid)
        in_time = supervisor.supervise(process, pid, timeout)
        duration_ms = round((time.monotonic() - started) * 1000)
        write_all(guardian, b"over\n")
        relay.spares_leftovers = not caller.is_unattended
    if not in_time:
        return ProcessExit(TIMED_OUT, duration_ms, "timeout")
    return ProcessExit(
        process.returncode if process.returncode >= 0 else 128 - process.returncode, duration_ms
    )


def kill_group(group: int) -> None:
    """Ends a command early. `group` is the number that `execute` gave to `on_start`."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _start(
    argv: Sequence[str], folder: bytes, env: Mapping[str, str], caller: Caller, relay: Relay
) -> tuple["subprocess.Popen[bytes]", int]:
    """Returns the process to wait for, and the command's pid, which is also its process group."""

    def start(prepare: Callable[[], None] | None) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            argv,
            cwd=folder,
            env=env,
            umask=caller.umask,
            stdin=relay.child.stdin,
            stdout=relay.child.stdout,
            stderr=relay.child.stderr,
            start_new_session=True,
            preexec_fn=prepare,
        )

    if not relay.is_interactive:
        process = start(partial(_prepare, None, caller.limits) if caller.limits else None)
        return process, process.pid
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as pid_pipe:
        with open(writer, "wb"):
            process = start(partial(_prepare, writer, caller.limits))
        return process, int(pid_pipe.read(32) or process.pid)


def _prepare(pid_pipe: int | None, limits: Mapping[int, tuple[int, int]]) -> None:
    """Sets the terminal and limits in the child, before exec. Using it makes starting a process slower."""
    if pid_pipe is not None:
        terminal_session.enter(pid_pipe)
    for kind, limit in limits.items():
        resource.setrlimit(kind, limit)


@contextmanager
def _guardian(checks_output: int) -> Iterator[int]:
    """Starts a process that kills the check's group if this process dies first, even by SIGKILL."""
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARDIAN],
        stdin=subprocess.PIPE,
        stdout=checks_output,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={},
        start_new_session=True,
    ) as guardian:
        assert guardian.stdin
        yield guardian.stdin.fileno()


class _Supervisor:
    """Forwards the caller's signals and keys to the check, and enforces its timeout."""

    def __init__(self, caller: Caller, relay: Relay) -> None:
        self._caller = caller
        self._relay = relay
        self._group: int | None = None
        self._stopped_at: float | None = None
        self._stopped_seconds = 0.0

    def handle_pending_controls(self) -> None:
        while readable([self._caller.control], 0):
            self._handle_control()

    def supervise(self, process: "subprocess.Popen[bytes]", group: int, timeout: float | None) -> bool:
        """Waits for the process, and kills it on a timeout. Returns whether it ended in time."""
        self._group = group
        deadline = self._clock() + (timeout or float("inf"))
        ended = WakeupPipe()

        def reap() -> None:
            process.wait()
            ended.wake()

        threading.Thread(target=reap, daemon=True).start()
        try:
            while (left := deadline - self._clock()) > 0:
                watched = [self._caller.control, ended.fileno()]
                if self._relay.is_interactive and self._caller.keyboard.is_set():
                    watched.append(self._caller.streams.stdin)
                ready = readable(watched, left)
                if self._caller.control in ready:
                    self._handle_control()
                elif ended.fileno() in ready:
                    if self._caller.is_unattended:
                        self._signal(signal.SIGKILL)
                    return True
                elif ready and not self._relay.pass_keys():
                    self._caller.keyboard.clear()
        except CancelledError as cancelled:
            self._end_group(cancelled.signal_number, ended)
            raise
        self._end_group(signal.SIGTERM, ended)
        return False

    def _handle_control(self) -> None:
        """Reads one byte from the control pipe and acts on it. A closed pipe counts as SIGTERM."""
        control = os.read(self._caller.control, 1) or bytes([signal.SIGTERM])
        if control == KEYS_ON:
            self._caller.keyboard.set()
        elif control == KEYS_OFF:
            self._caller.keyboard.clear()
        elif control[0] in signals.ENDING:
            raise CancelledError(control[0])
        elif control[0] == signal.SIGWINCH:
            self._relay.resize()
        elif control == signals.SUSPEND:
            self._signal(signal.SIGSTOP)  # SIGTSTP does not stop a group in a session of its own
            self._stopped_at = self._clock()
            self._caller.suspend()
        elif control[0] == signal.SIGCONT:
            self._stopped_seconds, self._stopped_at = time.monotonic() - self._clock(), None
            self._signal(signal.SIGCONT)

    def _clock(self) -> float:
        """Returns a time that excludes pauses from Ctrl-Z to `fg`, so that a pause causes no timeout."""
        return self._stopped_at or time.monotonic() - self._stopped_seconds

    def _end_group(self, first: int, ended: WakeupPipe) -> None:
        self._signal(first)
        self._signal(signal.SIGCONT)
        readable([ended.fileno()], _GRACE_SECONDS)
        self._signal(signal.SIGKILL)
        readable([ended.fileno()], _GRACE_SECONDS)

    def _signal(self, number: int) -> None:
        if self._group:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group, number)
