"""Runs a guard's command on a text."""

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from proofrund.checks.approvals import Approval
from proofrund.guards.records import CannotTellError
from proofrund.kernel.host.process import Caller, execute
from proofrund.kernel.host.signals import control_pipe
from proofrund.kernel.host.streams import Streams
from proofrund.kernel.runner.environment import without_git_variables
from proofrund.kernel.text import command_line

_SECONDS = 10
_MAX_OUTPUT_BYTES = 1 << 20
_NAMED_LINE = re.compile(rb"^(?:[^:\s]*[^:\s\d][^:\s]*:)?(\d{1,9}):", re.MULTILINE)


@contextmanager
def approved_caller(approval: Approval, folder: bytes) -> Iterator[Caller]:
    """Yields a caller with the environment that `allow` stored, for a command that runs unasked."""
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in approval.env.items()}
    reader, writer = control_pipe()
    with open(reader, "rb"), open(writer, "wb"):
        yield Caller(None, folder, env, approval.umask, Streams(-1, -1, -1), threading.Event(), reader)


def flagged_lines(
    argv: tuple[str, ...], folder: bytes, caller: Caller, file: bytes, text: bytes
) -> list[int] | None:
    """Returns None if the command leaves the text, and otherwise the lines that it names, if any.

    The rest of its output is dropped, since a guard may look for secrets and print them.
    """
    output = bytearray()

    def keep(chunk: bytes, stream: int) -> None:
        output.extend(chunk[: max(0, _MAX_OUTPUT_BYTES - len(output))] if stream == 1 else b"")

    env = {**without_git_variables(caller.env), "PROOFRUN_FILE": os.fsdecode(file)}
    with tempfile.TemporaryFile() as given, caller.silenced() as quiet:
        given.write(text)
        given.seek(0)
        reading = quiet._replace(streams=quiet.streams._replace(stdin=given.fileno()))
        ended = execute(argv, folder, env, _SECONDS, reading, keep)
    if ended.failure or ended.exit_code > 1:
        how = {"timeout": f"took over {_SECONDS} s", None: f"exited {ended.exit_code}, not 0 or 1"}
        raise CannotTellError(f"`{command_line(argv)}` {how.get(ended.failure, ended.failure)}")
    if ended.exit_code == 0:
        return None
    last = text.count(b"\n") + 1
    named = (_NAMED_LINE.match(line[:300]) for line in bytes(output).splitlines())
    return sorted({int(match[1]) for match in named if match and 0 < int(match[1]) <= last})
