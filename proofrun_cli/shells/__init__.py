"""Builds the code that `shell-init` prints, and sets up the FIFOs from bash and zsh to the daemon."""

import os
import sys
from contextlib import suppress

from proofrund import wire
from proofrund.project_probe import in_project

SHELLS = ("bash", "zsh", "fish")
_START_UP_SECONDS = 0.1


def snippet(shell: str) -> bytes:
    import shlex

    if shell == "fish":
        prefix = os.fsencode(f"set -g _proofrun_fifo {_quoted_for_fish(os.fsdecode(wire.fifo_prefix()))}\n")
        return completion(shell) + prefix + _source("hook.fish")
    fifo = os.fsencode(f"_proofrun_fifo={shlex.quote(os.fsdecode(wire.fifo_prefix()))}\n")
    return completion(shell) + fifo + _source(f"hook.{shell}") + _source("prompt.sh")


def completion(shell: str) -> bytes:
    """Returns the shell's completion code.

    The code also sets `_proofrun` to this program's path, which still works after a virtualenv is
    deactivated.
    """
    import shlex

    argv = [sys.executable, "-P", "-m", "proofrun_cli"]
    if os.path.basename(sys.argv[0]) == "proofrun":
        argv = [os.path.abspath(sys.argv[0])]
    setting = f"_proofrun=({shlex.join(argv)})"
    if shell == "fish":
        setting = f"set -g _proofrun {' '.join(map(_quoted_for_fish, argv))}"
    return os.fsencode(setting + "\n") + _source(f"complete.{shell}")


def _quoted_for_fish(word: str) -> str:
    return "'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _source(name: str) -> bytes:
    with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
        return file.read()


def attach(prefix: bytes, pid: int, may_start: bool) -> int:
    """Creates the FIFOs for shell `pid` if a daemon is available. Without them it runs `proofrun prompt`."""
    from proofrun_cli import client

    if not client.wants_daemon():
        return 0
    is_interactive = "i" in os.environ.get("_PROOFRUN_SHELL_FLAGS", "")
    timeout = _START_UP_SECONDS if is_interactive else client.SILENCE_SECONDS
    greeting = client.request({"type": "Attach"}, cwd=b"/")
    with suppress(OSError, client.NoAnswerError):
        try:
            client.exchange(greeting, timeout)
        except client.NoAnswerError as failure:
            from proofrun_cli import spawn

            if not (failure.start_another and spawn.is_wanted_here()):
                for path in wire.fifos(prefix, pid):
                    os.unlink(path)
                return 0
            _make_fifos(prefix, pid)  # a daemon that starts later finds them itself
            is_needed = may_start or in_project(os.getcwdb())
            if not (is_needed and spawn.start_daemon(wait=not (may_start or is_interactive))):
                return 0
        _make_fifos(prefix, pid)
        client.exchange(greeting, timeout)
        if not may_start and in_project(os.getcwdb()):
            # Has the daemon read the project now, so that the first prompt need not wait for that.
            client.exchange(client.request({"type": "Prompt", "format": "plain"}), min(timeout, 1))
    return 0


def _make_fifos(prefix: bytes, pid: int) -> None:
    from proofrun_cli.host.processes import make_private_fifo

    os.makedirs(os.path.dirname(prefix), 0o700, exist_ok=True)
    if not wire.is_private(prefix):
        return
    for path in wire.fifos(prefix, pid):
        make_private_fifo(path)
