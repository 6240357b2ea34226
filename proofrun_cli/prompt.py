"""Implements `proofrun prompt`, which answers quickly, always exits 0 and never shows a remembered PASS."""

import os
import time

from proofrun_cli import client
from proofrund import wire
from proofrund.project_probe import in_project
from proofrund.segment import OUTSIDE, UNKNOWN, formatted

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable

    _Read = Callable[[client.Frames], str]
    _WithoutDaemon = Callable[[Callable[[], str]], str]
    """Is given the slow way to the answer, and decides whether to wait for it."""

FORMATS = ("plain", "ansi", "tmux", "json", "shell")
_TIMEOUT_SECONDS = 0.028
_BEFORE_REDRAW_SECONDS = 0.01
"""Short, because fish has already waited for this process to start."""
_LATEST_SECONDS = 60
_WITHOUT_A_DAEMON_SECONDS = 3


def show(style: str, wait: bool | None = None) -> int:
    """Prints the segment. With `wait`, the daemon may ask for the time that a sweep needs."""
    may_wait = style != "plain" if wait is None else wait  # the other formats are for status lines
    return _print(style, lambda frames: _answer(frames, may_wait), lambda ask: ask())


def show_now_or_later(prefix: bytes, pid: int) -> int:
    """Prints the segment for fish, or else `later`. Then a child saves the answer and signals the shell."""

    path = wire.late_answer(prefix, pid)

    def read(frames: client.Frames) -> str:
        frames.next_reply()  # the daemon first says that it has the question
        frames.limit_wait(_BEFORE_REDRAW_SECONDS)
        try:
            return _answer(frames, may_wait=False)
        except client.NoAnswerError:
            frames.limit_wait(_LATEST_SECONDS)
            return _answer_later(lambda: _answer(frames, may_wait=False), path, pid, frames.daemon.fileno())

    return _print("shell", read, lambda ask: _answer_later(ask, path, pid))


def _answer_later(ask: "Callable[[], str]", path: bytes, pid: int, *descriptors: int) -> str:
    from proofrun_cli.host.processes import in_background, notify

    def save() -> None:
        wire.write_all(file, ask().encode())
        if os.fstat(file).st_nlink:
            notify(pid)

    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        if not wire.is_private(path):
            raise PermissionError
        if os.path.lexists(path):
            os.unlink(path)  # the child of an earlier question may still write to that file
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        in_background(save, keep=(*descriptors, file))
    except OSError:  # such as a sandbox's read-only folder
        return formatted(UNKNOWN, "shell") if descriptors else ask()
    return "later\n"


def _print(style: str, read: "_Read", without_daemon: "_WithoutDaemon") -> int:
    try:
        text = _ask(style, read, without_daemon) if in_project(os.getcwdb()) else formatted(OUTSIDE, style)
    except OSError:
        text = formatted(OUTSIDE, style)
    wire.write_all(1, text.encode())
    return 0


def _answer(frames: client.Frames, may_wait: bool) -> str:
    while True:
        kind, payload = frames.next_reply()
        if kind == wire.EXIT:
            return payload[1:].decode()
        frames.limit_wait(float(payload) if may_wait and kind == wire.WAIT else None)


def _ask(style: str, read: "_Read", without_daemon: "_WithoutDaemon") -> str:
    message = client.request({"type": "Prompt", "format": style})
    if client.wants_daemon():
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        try:
            frames = client.Frames(client.connect(message, _TIMEOUT_SECONDS))
            frames.limit_wait(_TIMEOUT_SECONDS)
            return read(frames)
        except client.NoAnswerError as failure:
            if failure.was_heard:
                return formatted(UNKNOWN, style)
            if time.monotonic() >= deadline:
                from proofrun_cli.host.processes import in_background

                in_background(_replace_daemon)  # the prompt has no time left to wait
                return formatted(UNKNOWN, style)
            if failure.start_another:
                from proofrun_cli import spawn

                if spawn.is_wanted_here():
                    spawn.start_daemon(wait=False)
                    return formatted(UNKNOWN, style)
    return without_daemon(lambda: _ask_in_process(message, style))


def _replace_daemon() -> None:
    from proofrun_cli import spawn

    spawn.start_daemon(wait=False)


def _ask_in_process(message: bytes, style: str) -> str:
    import threading

    answers: list[tuple[int, bytes, bytes]] = []
    worker = threading.Thread(target=lambda: answers.append(client.answer(message, True)), daemon=True)
    worker.start()
    worker.join(_WITHOUT_A_DAEMON_SECONDS)
    return answers[0][1].decode() if answers else formatted(UNKNOWN, style)
