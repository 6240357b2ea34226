"""Sends a request to the daemon, or serves it in process when no daemon is available.

The launcher imports this module, so anything that the usual case does not need is imported where it is used.
"""

import _socket
import gc
import os

from proofrun_cli import host
from proofrund import __version__, wire

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable

    Save = Callable[[bytes], int]
    """Writes an export's output file. Returns the `errno`, or 0."""

SILENCE_SECONDS = 1.5
"""A working daemon sends several heartbeats within this time."""
JOB_SILENCE_SECONDS = 5
"""Longer, because giving up on a daemon ends the checks that it is running."""
_WAIT_SECONDS = 0.25
_FOR_QUESTIONS = (b"PATH", b"NO_COLOR", b"TERM", *wire.USER_VARIABLES)


class NoAnswerError(Exception):
    """The daemon did not answer. Nothing was done, so the request can be made again."""

    def __init__(self, start_another: bool, was_heard: bool = False) -> None:
        self.start_another = start_another
        self.was_heard = was_heard


def send(command: dict[str, object], whole_environment: bool, in_this_process: bool = False) -> int:
    """Sends a message, prints the answer, and returns the exit code."""
    return converse(
        lambda: request(command, whole_environment=whole_environment),
        lambda message: answer(message, in_this_process),
    )


def converse(make_request: "Callable[[], bytes]", ask: "Callable[[bytes], tuple[int, bytes, bytes]]") -> int:
    """Makes a request, prints the answer that `ask` gets, and returns the exit code."""
    for fd in (0, 1, 2):  # otherwise a socket could take a closed stream's number and reach the check
        try:
            os.fstat(fd)
        except OSError:
            os.open(os.devnull, os.O_RDWR)
    try:
        message = make_request()
    except FileNotFoundError:
        wire.write_all(2, b"error: the current folder no longer exists\n")
        return 1
    try:
        return show(*ask(message))
    except KeyboardInterrupt:
        return 130


def answer(message: bytes, in_this_process: bool = False) -> tuple[int, bytes, bytes]:
    """Returns the exit code, standard output and standard error."""
    if not in_this_process and (reply := ask_daemon(message)):
        return reply
    return serve_here(message)


def _save_nothing(_: bytes) -> int:
    return 1


def serve_here(message: bytes, save: "Save" = _save_nothing) -> tuple[int, bytes, bytes]:
    gc.disable()  # a collection of what is being imported frees nothing, and takes up to 9 ms
    from proofrun_cli.in_process import serve

    gc.freeze()
    gc.enable()
    return serve(message, ask_daemon, save)


def show(exit_code: int, stdout: bytes, stderr: bytes = b"") -> int:
    """Prints an answer and returns its exit code. A failed write to standard output makes it nonzero."""
    if error := wire.write_all(1, stdout):
        exit_code, stderr = exit_code or 1, stderr + f"error: {error.strerror}\n".encode()
    wire.write_all(2, stderr)
    return exit_code


def ask_daemon(message: bytes) -> tuple[int, bytes, bytes] | None:
    """Returns the daemon's answer, starting a daemon if needed. Returns None if none is available."""
    if not wants_daemon() or len(message) > wire.MAX_REQUEST_BYTES:
        return None
    for may_start in (True, False):
        try:
            return exchange(message)
        except NoAnswerError as failure:
            from proofrun_cli.spawn import start_daemon

            if not (may_start and failure.start_another and start_daemon()):
                break
    return None


def wants_daemon() -> bool:
    return os.environ.get("PROOFRUN_NO_DAEMON", "").lower() in ("", "0", "false")


def is_in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def current_umask() -> int:
    umask = os.umask(0o077)
    os.umask(umask)
    return umask


def request(
    command: dict[str, object], cwd: bytes | None = None, whole_environment: bool = False, **optional: object
) -> bytes:
    """Packs a `protocol.Request`. A question gets only the variables that it needs, so no secrets."""
    if whole_environment:
        env = dict(host.ENVIRONMENT)
    else:
        env = {name: host.ENVIRONMENT[name] for name in _FOR_QUESTIONS if name in host.ENVIRONMENT}
        env |= wire.git_settings(host.ENVIRONMENT)
    return pack(
        {
            "version": __version__,
            "command": command,
            "cwd": cwd or os.getcwdb(),
            "env": env,
            "umask": current_umask(),
            "stdout_is_terminal": os.isatty(1),
            "stderr_is_terminal": os.isatty(2),
            "limits": host.limits_to_tell() if whole_environment else {},
            **optional,
        }
    )


def pack(value: object) -> bytes:
    """Encodes msgpack, in its widest forms. Importing a library would take longer than the command."""
    if value is None:
        return b"\xc0"
    if isinstance(value, bytes):
        return b"\xc6" + len(value).to_bytes(4) + value
    if isinstance(value, str):
        return b"\xdb" + pack(value.encode())[1:]
    if isinstance(value, bool):
        return b"\xc3" if value else b"\xc2"
    if isinstance(value, int):
        return (b"\xd3" if value < 0 else b"\xcf") + value.to_bytes(8, signed=value < 0)
    if isinstance(value, float):
        import struct

        return struct.pack(">cd", b"\xcb", value)
    if isinstance(value, dict):
        return b"\xdf" + len(value).to_bytes(4) + b"".join([pack(k) + pack(v) for k, v in value.items()])
    assert isinstance(value, list | tuple)
    return b"\xdd" + len(value).to_bytes(4) + b"".join([pack(item) for item in value])


def connect(message: bytes, timeout: float = SILENCE_SECONDS) -> _socket.socket:
    """Connects to the daemon and sends the request."""
    path = wire.socket_path()
    try:
        if not wire.is_private(path):
            raise NoAnswerError(start_another=False)
        daemon = host.local_socket()
        daemon.settimeout(timeout)
        daemon.connect(path)
        daemon.sendall(len(message).to_bytes(4) + message)
    except OSError as error:  # a refusal by the system means a sandbox, not a dead daemon
        raise NoAnswerError(start_another=not isinstance(error, PermissionError)) from None
    return daemon


def exchange(message: bytes, timeout: float = SILENCE_SECONDS) -> tuple[int, bytes, bytes]:
    """Sends a request to the daemon, and returns the exit code, standard output and standard error."""
    return read_answer(connect(message, timeout), timeout)


def read_answer(
    daemon: _socket.socket, timeout: float = SILENCE_SECONDS, save: "Save" = _save_nothing
) -> tuple[int, bytes, bytes]:
    """Follows the daemon's frames to the end of its answer."""
    frames = Frames(daemon)
    stderr = b""
    while True:
        kind, payload = frames.next_reply()
        if kind == wire.EXIT:
            return payload[0], payload[1:], stderr
        if kind == wire.SEND_STREAMS:
            return _follow_job(frames, int(payload or 0)), b"", b""
        if kind == wire.PROGRESS:
            wire.write_all(2, payload)
        elif kind == wire.STDERR:
            stderr += payload
        elif kind == wire.SAVE:  # The daemon names no path, so it can fill only the file that the user named.
            frames.reply(b"%d" % save(payload))
        elif timeout < SILENCE_SECONDS:
            frames.limit_wait(float(payload) if kind == wire.WAIT else None)


class Frames:
    """Reads the daemon's frames. Each is a kind byte, a four-byte length and a payload."""

    def __init__(self, daemon: _socket.socket) -> None:
        self.daemon = daemon
        self.was_heard = False
        self._buffer = bytearray()
        self._deadline = 0.0

    def limit_wait(self, seconds: float | None) -> None:
        """Sets a fixed deadline, so that heartbeats cannot keep a prompt waiting. `seconds` moves it."""
        import time

        now = time.monotonic()
        if seconds or not self._deadline:
            self._deadline = now + (seconds or self.daemon.gettimeout() or 0)
        self.daemon.settimeout(max(self._deadline - now, 0.001))

    def next_reply(self) -> tuple[bytes, bytes]:
        try:
            kind, payload = self.next()
        except OSError:
            raise NoAnswerError(start_another=True, was_heard=self.was_heard) from None
        if kind in (wire.DECLINED, wire.RETIRED):
            raise NoAnswerError(start_another=kind == wire.RETIRED)
        self.was_heard = True
        return kind, payload

    def next(self) -> tuple[bytes, bytes]:
        while len(self._buffer) < (end := 5 + int.from_bytes(self._buffer[1:5])):
            if not (chunk := self.daemon.recv(1 << 16)):
                raise ConnectionResetError
            self._buffer += chunk
        frame, self._buffer = bytes(self._buffer[:end]), self._buffer[end:]
        return frame[:1], frame[5:]

    def reply(self, data: bytes) -> None:
        try:
            self.daemon.sendall(len(data).to_bytes(4) + data)
        except OSError:
            raise NoAnswerError(start_another=True, was_heard=True) from None


def _follow_job(frames: Frames, daemon_pid: int) -> int:
    """Passes this process's streams to the daemon, waits for the job, and returns its exit code."""
    from proofrun_cli.host.job_control import JobControl

    with JobControl() as job:
        # Waits are counted, not read from a clock, so a sleeping laptop or Ctrl-Z adds only one.
        silence = 0.0
        try:
            host.send_descriptors(frames.daemon, (0, 1, 2, job.control))
            frames.daemon.settimeout(_WAIT_SECONDS)
            while silence < (SILENCE_SECONDS if job.ended_by else JOB_SILENCE_SECONDS):
                try:
                    kind, payload = frames.next()
                except TimeoutError:
                    silence += _WAIT_SECONDS
                    continue
                if kind == wire.EXIT:
                    return payload[0]
                if kind == wire.STDERR:
                    wire.write_all(2, payload)
                silence = 0
            problem = b"stopped answering during the run, so it was ended with its checks"
            if daemon_pid:
                from proofrun_cli.host.processes import kill

                kill(daemon_pid)  # or it would hold our streams open, and could sign the run later
        except OSError:
            problem = b"went away during the run"
        wire.write_all(2, b"error: the daemon %b; `proofrun status` shows what was recorded\n" % problem)
        return 1
