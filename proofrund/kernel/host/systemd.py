"""Supports systemd: socket activation, readiness and watchdog notices, and the user units that use them."""

import os
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

_FIRST_PASSED_DESCRIPTOR = 3

_SERVICE = """\
[Unit]
Description=ProofRun daemon
Requires=proofrund.socket
After=proofrund.socket

# No sandboxing options: checks must run as the user would run them.
[Service]
Type=notify
ExecStart={command}
WatchdogSec=60
Restart=on-failure
# The daemon ends its own checks. A server that a check left running must outlive it.
KillMode=process

[Install]
Also=proofrund.socket
"""

_SOCKET = """\
[Unit]
Description=ProofRun daemon socket

[Socket]
ListenStream=%t/proofrun/d.sock
SocketMode=0600
DirectoryMode=0700

[Install]
WantedBy=sockets.target
"""


def inherited_socket() -> socket.socket | None:
    """Returns the socket that systemd passed, on the first call only. Never unlink it: systemd owns it."""
    pid, count = os.environ.pop("LISTEN_PID", ""), os.environ.pop("LISTEN_FDS", "0")
    os.environ.pop("LISTEN_FDNAMES", None)
    if pid != str(os.getpid()) or count == "0":
        return None
    listener = socket.socket(fileno=_FIRST_PASSED_DESCRIPTOR)
    listener.set_inheritable(False)
    return listener


def notify(message: str) -> None:
    """Sends systemd a notice such as `READY=1`. Does nothing if nobody listens."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.sendto(message.encode(), re.sub("^@", "\0", address))


def watchdog_seconds() -> float | None:
    """Returns how long systemd waits for `WATCHDOG=1` before killing this process. Notify twice as often."""
    pid = str(os.getpid())
    if os.environ.get("WATCHDOG_PID", pid) != pid:
        return None
    return int(os.environ.get("WATCHDOG_USEC") or 0) / 1e6 or None


def unit_texts(exec_start: Sequence[str]) -> dict[str, str]:
    """Returns the text of each unit by file name, for a daemon started with exactly this argv."""
    program, *arguments = exec_start
    # systemd expands variables in the arguments, but not in the program's path.
    words = [program, *(argument.replace("$", "$$") for argument in arguments)]
    return {
        "proofrund.service": _SERVICE.format(command=" ".join(map(_quote, words))),
        "proofrund.socket": _SOCKET,
    }


def install_units(exec_start: Sequence[str]) -> list[Path]:
    """Writes the units into the user's unit folder, without enabling them."""
    folder = platformdirs.user_config_path("systemd") / "user"
    folder.mkdir(parents=True, exist_ok=True)
    texts = unit_texts(exec_start)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="ascii")
    return [folder / name for name in texts]


def _quote(word: str) -> str:
    if re.fullmatch(r"[\w./=-]+", word, re.ASCII):
        return word
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\x%02x" % ord(match[0]), os.fsencode(word))
    return '"' + escaped.decode().replace("%", "%%") + '"'
