"""Talks to the user's Watchman over its socket, with one line of JSON each way."""

import os
import socket
import subprocess
from typing import TypeVar

import msgspec

_START_SECONDS = 30


class WatchmanError(Exception):
    """Watchman gave no usable answer; the message says why."""


class Reply(msgspec.Struct):
    error: str = ""


class _Address(Reply):
    sockname: str = ""


R = TypeVar("R", bound=Reply)


def find_socket() -> str:
    """Returns where Watchman listens. Like its other clients, this starts it unless WATCHMAN_SOCK is set."""
    if chosen := os.environ.get("WATCHMAN_SOCK"):
        return chosen
    try:
        done = subprocess.run(
            ["watchman", "--no-pretty", "get-sockname"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd="/",
            timeout=_START_SECONDS,
            check=True,
        )
    except FileNotFoundError:
        raise WatchmanError("watchman is not on PATH") from None
    except (OSError, subprocess.SubprocessError):
        raise WatchmanError("`watchman get-sockname` failed") from None
    return _decoded(done.stdout, _Address).sockname


def ask(address: str, command: list[object], kind: type[R], seconds: float) -> R:
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(seconds)
            connection.connect(address)
            connection.sendall(msgspec.json.encode(command) + b"\n")
            with connection.makefile("rb") as replies:
                return _decoded(replies.readline(), kind)
    except (OSError, UnicodeError) as error:
        raise WatchmanError(f"cannot ask Watchman: {error}") from None


def _decoded(line: bytes, kind: type[R]) -> R:
    try:
        reply = msgspec.json.decode(line.decode(errors="replace"), type=kind)
    except msgspec.DecodeError:
        raise WatchmanError("Watchman's answer cannot be read") from None
    if reply.error:
        raise WatchmanError(f"Watchman says: {reply.error}")
    return reply
