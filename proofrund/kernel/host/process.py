"""Running a check's command for a caller, who may be another process, as if they had typed it."""

import fcntl
import os
import resource
import signal
import stat
import subprocess
import termios
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from proofrund.kernel.errors import CancelledError
from proofrund.kernel.host import signals
from proofrund.kernel.host.streams import Relay, Streams, Take, readable
from proofrund.kernel.host.wakeup_pipe import WakeupPipe
from proofrund.kernel.log.records import Executable
from proofrund.kernel.text import printable, storable
from proofrund.wire import KEYS_OFF, KEYS_ON, write_all

TIMED_OUT, COULD_NOT_START = 124, 127
_GRACE_SECONDS = 2
# If we die between starting the check and naming it, Linux still shows who shares its private output.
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
    pid: int | None
    cwd: bytes
    env: Mapping[str, str]
    umask: int
    streams: Streams
    keyboard: threading.Event
    """Set while the caller's terminal is ours to read."""
    control: int
    """A pipe of the numbers of the signals that the caller gets. It ends when the caller does."""
    limits: Mapping[int, tuple[int, int]] = {}
    is_unattended: bool = False
    """Nobody is there to end what a command leaves running, so its whole group ends with it."""
    withheld: frozenset[str] = frozenset()
    """Variables that commands do not inherit. Their values are still redacted from output."""

    @contextmanager
    def unheard(self) -> Iterator["Caller"]:
        """The same caller, for commands that get no input and whose output is only stored."""
        with open(os.devnull, "r+b") as nothing:
            yield self._replace(streams=Streams(*[nothing.fileno()] * 3), is_unattended=True)

    def suspend(self) -> None:
        """The second half of Ctrl-Z: the caller stops only once its checks have."""
        if self.pid:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGSTOP)


class ProcessExit(NamedTuple):
    exit_code: int
    duration_ms: int
    failure: Literal["timeout", "could not start"] | None = None


def resolve(program: str, folder: bytes, search_path: str) -> Executable | None:
    for path in program_paths(program, folder, search_path):
        if os.access(path, os.X_OK):
            with suppress(OSError):
                if stat.S_ISREG((info := os.stat(path)).st_mode):
                    return Executable(storable(os.path.normpath(path)), info.st_size, info.st_mtime_ns)
    return None


@lru_cache(maxsize=256)
def program_paths(program: str, folder: bytes, search_path: str) -> list[bytes]:
    """Where it is looked for. Unlike in `shutil.which`, relative entries start at `folder`."""
    entries = [b""] if "/" in program else os.fsencode(search_path).split(b":")
    return [os.path.join(folder, entry, os.fsencode(program)) for entry in entries]


def execute(
    argv: Sequence[str],
    folder: bytes,
    env: Mapping[str, str],
    timeout: float | None,
    caller: Caller,
    capture: Take,
) -> ProcessExit:
    with Relay(caller.streams, capture) as relay, _guardian(relay.child.stdout) as guardian:
        supervisor = _Supervisor(caller, relay)
        supervisor.obey_pending()
        needs_preparing = relay.is_interactive or caller.limits
        prepare = partial(_prepare, relay.is_interactive, caller.limits) if needs_preparing else None
        started = time.monotonic()
        try:
            process = subprocess.Popen(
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
        except OSError as error:
            message = f"proofrun: cannot start {printable(argv[0])}: {error.strerror}\n".encode()
            capture(message, 2)
            write_all(caller.streams.stderr, message)
            return ProcessExit(COULD_NOT_START, 0, "could not start")
        write_all(guardian, b"%d\n" % process.pid)
        relay.start()
        in_time = supervisor.see_through(process, timeout)
        duration_ms = round((time.monotonic() - started) * 1000)
        write_all(guardian, b"over\n")
    if not in_time:
        return ProcessExit(TIMED_OUT, duration_ms, "timeout")
    return ProcessExit(
        process.returncode if process.returncode >= 0 else 128 - process.returncode, duration_ms
    )


def _prepare(take_terminal: bool, limits: Mapping[int, tuple[int, int]]) -> None:
    """In the child. Needing it makes starting a process slower."""
    if take_terminal:
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    for kind, limit in limits.items():
        resource.setrlimit(kind, limit)


@contextmanager
def _guardian(checks_output: int) -> Iterator[int]:
    """A process that ends the check's group if this one dies first, even by SIGKILL."""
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
    """Passes the caller's signals and keys on to the check, and keeps its time."""

    def __init__(self, caller: Caller, relay: Relay) -> None:
        self._caller = caller
        self._relay = relay
        self._group: int | None = None
        self._stopped_at: float | None = None
        self._stopped_seconds = 0.0

    def obey_pending(self) -> None:
        while readable([self._caller.control], 0):
            self._obey()

    def see_through(self, process: "subprocess.Popen[bytes]", timeout: float | None) -> bool:
        """Whether it ended in time."""
        self._group = process.pid
        deadline = self._clock() + (timeout or float("inf"))
        ended = WakeupPipe()

        def reap() -> None:
            process.wait()
            ended.ring()

        threading.Thread(target=reap, daemon=True).start()
        try:
            while (left := deadline - self._clock()) > 0:
                watched = [self._caller.control, ended.fileno()]
                if self._relay.is_interactive and self._caller.keyboard.is_set():
                    watched.append(self._caller.streams.stdin)
                ready = readable(watched, left)
                if self._caller.control in ready:
                    self._obey()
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

    def _obey(self) -> None:
        order = os.read(self._caller.control, 1) or bytes([signal.SIGTERM])
        if order == KEYS_ON:
            self._caller.keyboard.set()
        elif order == KEYS_OFF:
            self._caller.keyboard.clear()
        elif order[0] in signals.ENDING:
            raise CancelledError(order[0])
        elif order[0] == signal.SIGWINCH:
            self._relay.resize()
        elif order[0] == signal.SIGTSTP:
            self._signal(signal.SIGSTOP)  # a group in a session of its own would ignore SIGTSTP
            self._stopped_at = self._clock()
            self._caller.suspend()
        elif order[0] == signal.SIGCONT:
            self._stopped_seconds, self._stopped_at = time.monotonic() - self._clock(), None
            self._signal(signal.SIGCONT)

    def _clock(self) -> float:
        """It stands still from Ctrl-Z to `fg`, so that a pause is no timeout."""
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
