"""The code that `shell-init` prints, and the FIFOs through which bash and zsh ask."""

import os
import sys

from proofrund import wire

SHELLS = ("bash", "zsh", "fish")


def snippet(shell: str) -> bytes:
    import shlex

    def source(name: str) -> bytes:
        with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
            return file.read()

    # By path, so that a prompt keeps working after a virtualenv is left.
    argv = [sys.executable, "-P", "-m", "proofrun_cli"]
    if os.path.basename(sys.argv[0]) == "proofrun":
        argv = [os.path.abspath(sys.argv[0])]
    if shell == "fish":
        quoted = " ".join("'" + word.replace("\\", "\\\\").replace("'", "\\'") + "'" for word in argv)
        return os.fsencode(f"set -g _proofrun {quoted}\n") + source("hook.fish")
    fifo = shlex.quote(os.fsdecode(wire.fifo_prefix()))
    settings = os.fsencode(f"_proofrun=({shlex.join(argv)}) _proofrun_fifo={fifo}\n")
    return settings + source(f"hook.{shell}") + source("prompt.sh")


def attach(prefix: bytes, pid: int, may_start: bool) -> int:
    """Make the FIFOs of the shell `pid`, and tell the daemon. One that starts later finds them itself."""
    from proofrun_cli import client

    if not client.wants_daemon():
        return 0
    try:
        os.makedirs(os.path.dirname(prefix), 0o700, exist_ok=True)
        for path in wire.fifos(prefix, pid) if wire.is_private(prefix) else ():
            if not os.path.exists(path):
                os.mkfifo(path, 0o600)
        client.exchange(
            client.request({"type": "Attach"}, cwd=b"/"), client.SILENCE_SECONDS if may_start else 0.2
        )
    except client.NoAnswerError as failure:
        if may_start and failure.start_another:
            from proofrun_cli.spawn import start_daemon

            start_daemon(wait=False)
    except OSError:
        return 1
    return 0
