"""Tells a handler who sent a request and from which folder, and lets the handler answer."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Protocol

from proofrund.kernel.errors import DeclinedError, ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.host.process import Caller
from proofrund.kernel.host.spelling import as_on_disk
from proofrund.kernel.host.streams import Streams
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.worktree import Project, Worktree
from proofrund.protocol import Message, Request
from proofrund.wire import write_all

FindProject = Callable[[bytes], Project]
Say = Callable[[str], None]

QUIET_SECONDS = 0.3
_CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()  # Three times as fast as os.fsdecode.


class Worktrees(Protocol):
    """The worktrees that this process has open."""

    log_format: LogFormat

    def __call__(self, cwd: bytes) -> Worktree:
        """Returns the worktree that contains the folder."""


class Requester:
    """The sender of a request. The answer is collected in `stdout` and `stderr`, and sent in one piece."""

    def __init__(
        self,
        request: Request,
        worktrees: Worktrees,
        show_progress: Say,
        allow_time: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        self.request, self.cwd, self.worktrees = request, as_on_disk(request.cwd), worktrees
        self.allow_time = allow_time
        """Tells a waiting shell prompt how many seconds the answer may take."""
        self.progress = _progress_meter(request.stderr_is_terminal, show_progress)
        self.stdout, self.stderr = bytearray(), bytearray()

    @property
    def worktree(self) -> Worktree:
        return self.worktrees(self.cwd)

    @cached_property
    def project(self) -> Project:
        return self.project_at(self.cwd)

    @cached_property
    def env(self) -> dict[str, str]:
        return environment(self.request)

    @property
    def wants_colour(self) -> bool:
        env = self.request.env
        return self.request.stdout_is_terminal and not env.get(b"NO_COLOR") and env.get(b"TERM") != b"dumb"

    def project_at(self, folder: bytes) -> Project:
        return self.worktrees(folder).project(folder)

    def write(self, data: bytes) -> None:
        self.stdout += data

    def warn(self, text: str) -> None:
        self.stderr += text.encode()

    def say(self, text: str) -> None:
        self.write(text.encode(errors="backslashreplace"))

    def say_lines(self, lines: Iterable[str]) -> None:
        self.say("".join(line + "\n" for line in lines))


class ExportRequester(Requester):
    """The sender of an export. Only its own process opens the output file."""

    def __init__(
        self, request: Request, worktrees: Worktrees, save: Callable[[bytes], int], is_in_daemon: bool
    ) -> None:
        """`save` writes the output file, and returns the `errno`, or 0."""
        super().__init__(request, worktrees, lambda text: None)
        self._save, self.is_in_daemon = save, is_in_daemon

    def decline_in_daemon(self) -> None:
        """Makes the caller's own process start the request again, unless this is that process."""
        if self.is_in_daemon:
            raise DeclinedError

    def say(self, text: str) -> None:
        self.write(text.encode(self.request.encoding, "backslashreplace"))

    def save(self, name: bytes, data: bytes) -> None:
        if errno := self._save(data):
            raise OSError(errno, os.strerror(errno), name)

    def real_path(self, name: bytes) -> bytes:
        """Returns the path of a file that the message names, with links resolved as for the caller."""
        if b"\0" in name + (real := self.request.real_paths.get(name, b"\0")):
            raise ProofRunError("the request names a file without saying where it is")
        return real

    def readable_path(self, name: bytes) -> bytes:
        """Returns the path by which this process can read a file that the caller named."""
        if not self.is_in_daemon:
            return name
        path, real = os.path.join(self.cwd, name), self.real_path(name)
        is_special = real.startswith(b"/dev/") or (os.path.exists(real) and not os.path.isfile(real))
        if is_special or os.path.realpath(path) != real:  # `/dev/stdin` is another file in each process
            raise DeclinedError
        return path


class StreamingRequester(Requester):
    """A sender whose standard streams are available, so output is written to them immediately."""

    def __init__(self, request: Request, worktrees: Worktrees, streams: Streams) -> None:
        super().__init__(request, worktrees, streams.warn)
        self.streams = streams

    def write(self, data: bytes) -> None:
        if error := write_all(self.streams.stdout, data):
            raise error

    def warn(self, text: str) -> None:
        self.streams.warn(text)


class JobRequester(StreamingRequester):
    """The sender of a job. Commands run as `caller`."""

    def __init__(
        self, request: Request, worktrees: Worktrees, streams: Streams, pid: int, control: int
    ) -> None:
        super().__init__(request, worktrees, streams)
        from proofrund.kernel.host.peers import other_limits  # slow to import

        keyboard = threading.Event()
        limits = other_limits(pid, request.limits)
        self.caller = Caller(
            pid,
            self.cwd,
            self.env,
            request.umask,
            streams,
            keyboard,
            control,
            limits,
            asked_at=time.monotonic(),
        )


class LocalRequester(StreamingRequester):
    """The sender of a message that is handled in the sender's own process, without the daemon."""

    def __init__(
        self, request: Request, worktrees: Worktrees, tell_daemon: Callable[[Message], bool]
    ) -> None:
        super().__init__(request, worktrees, Streams(0, 1, 2))
        self.tell_daemon = tell_daemon
        """Sends a message to the daemon. Returns True if a daemon accepted it."""

    def say(self, text: str) -> None:
        """Writes in the locale's encoding, and escapes the letters that it lacks."""
        self.write(text.encode(sys.stdout.encoding if sys.stdout else "utf-8", "backslashreplace"))

    @property
    def is_at_terminal(self) -> bool:
        return os.isatty(0)

    def ask(self, question: str) -> bool:
        import click  # slow to import

        return click.confirm(question)

    def require_approval(self, question: str, alternative: str = "") -> None:
        """Raises an error unless a person at the terminal answers yes."""
        if not self.is_at_terminal:
            otherwise = f", or {alternative}" if alternative else ""
            raise ProofRunError(f"this needs your answer at a terminal{otherwise}")
        if not self.ask(question):
            raise ProofRunError("not approved, so nothing was changed")


def environment(request: Request) -> dict[str, str]:
    return {name.decode(*_CODEC): value.decode(*_CODEC) for name, value in request.env.items()}


def _progress_meter(on_terminal: bool, say: Say) -> Progress:
    """Returns a callback that shows hashing progress once the wait exceeds `QUIET_SECONDS`.

    On a terminal it redraws one line. Elsewhere it prints a line every five seconds.
    """
    due = time.monotonic() + QUIET_SECONDS
    drawn = False

    def show(done: int, total: int) -> None:
        nonlocal due, drawn
        if done < total and time.monotonic() >= due:
            due, drawn = time.monotonic() + (0.1 if on_terminal else 5), True
            text = f"proofrun: hashing files, {done:,} of {total:,}"
            say(f"\r\x1b[K{text}" if on_terminal else text + "\n")
        elif done == total and drawn and on_terminal:
            drawn = False
            say("\r\x1b[K")

    return show
