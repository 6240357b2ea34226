"""Implements `proofrun prompt`, which answers quickly, always exits 0 and never shows a remembered PASS."""

import os
import time

from proofrun_cli import client
from proofrund import wire
from proofrund.project_probe import in_project
from proofrund.segment import OUTSIDE, UNKNOWN, formatted

FORMATS = ("plain", "ansi", "tmux", "json", "shell")
_TIMEOUT_SECONDS = 0.028
_WITHOUT_A_DAEMON_SECONDS = 3


def show(style: str) -> int:
    try:
        text = _ask(style) if in_project(os.getcwdb()) else formatted(OUTSIDE, style)
    except OSError:
        text = formatted(OUTSIDE, style)
    wire.write_all(1, text.encode())
    return 0


def _ask(style: str) -> str:
    message = client.request({"type": "Prompt", "format": style})
    if client.wants_daemon():
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        try:
            return client.exchange(message, _TIMEOUT_SECONDS)[1].decode()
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
    return _ask_in_process(message, style)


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
