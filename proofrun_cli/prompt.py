"""`proofrun prompt`: always quick, always exit 0, and never a PASS that it was not just told."""

import os
import time

from proofrun_cli import client
from proofrund import wire
from proofrund.project_probe import in_project
from proofrund.segment import OUTSIDE, UNKNOWN, formatted

FORMATS = ("plain", "ansi", "tmux", "json", "shell")
_PATIENCE_SECONDS = 0.028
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
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            return client.exchange(message, _PATIENCE_SECONDS)[1].decode()
        except client.NoAnswerError as failure:
            if failure.was_heard:
                return formatted(UNKNOWN, style)
            if time.monotonic() >= deadline:
                from proofrun_cli.host.processes import in_background

                in_background(_replace_daemon)  # the prompt's time is spent
                return formatted(UNKNOWN, style)
            if failure.start_another:
                from proofrun_cli import spawn

                if spawn.is_wanted_here():
                    spawn.start_daemon(wait=False)
                    return formatted(UNKNOWN, style)
    return _ask_own_engine(message, style)


def _replace_daemon() -> None:
    from proofrun_cli import spawn

    spawn.start_daemon(wait=False)


def _ask_own_engine(message: bytes, style: str) -> str:
    import threading

    answers: list[tuple[int, bytes, bytes]] = []
    engine = threading.Thread(target=lambda: answers.append(client.answer(message, True)), daemon=True)
    engine.start()
    engine.join(_WITHOUT_A_DAEMON_SECONDS)
    return answers[0][1].decode() if answers else formatted(UNKNOWN, style)
