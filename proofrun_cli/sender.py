"""Sends one message for the MCP server or the live page, as a process of its own, and prints the answer.

Standard input holds the message's name and its JSON, one on each line. The server then keeps the pipe open
for as long as it wants the answer, so a run ends with the server, even if that is killed.
"""

import os
import signal
import sys
import threading

import msgspec

from proofrun_cli import sending
from proofrund import dispatch
from proofrund.protocol import Message

# Without -P, Python would import modules from the worktree, which an agent can write.
ARGV = (sys.executable, "-P", "-m", "proofrun_cli.sender")


def input_for(message: Message) -> bytes:
    return b"%b\n%b\n" % (type(message).__name__.encode(), msgspec.json.encode(message))


def main() -> None:
    name, fields = sys.stdin.buffer.readline(), sys.stdin.buffer.readline()
    if not fields.endswith(b"\n"):  # the call was cancelled already
        return
    message = msgspec.json.decode(fields, type=dispatch.message_class(name.decode().strip()))
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the host may have left it ignored
    threading.Thread(target=_end_when_closed, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a check that read the pipe would wait for ever
    os._exit(sending.send(message))


def _end_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    main()
