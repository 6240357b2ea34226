"""Forwards an agent host's event for `proofrun hook HOST`.

It always exits 0. A host reads exit code 2 as "block", which would keep the agent from ending its turn.
"""

import os

from proofrun_cli import client, shell_event
from proofrund import IN_REPAIR, wire

HOSTS = ("claude", "codex", "cursor", "gemini", "opencode")
_MAX_EVENT_BYTES = 64 << 20


def serve(words: list[str]) -> int:
    try:
        event = _drain_input()
        if words[0] not in HOSTS or words[1:] not in ([], ["--run"]):
            raise ValueError(f"usage: proofrun hook {'|'.join(HOSTS)} [--run], not {' '.join(words)}")
        if os.environ.get(IN_REPAIR):
            return 0
        if not os.access(".", os.F_OK) or not os.stat(".").st_nlink:
            os.chdir("/")
        if shell_event.is_before_write(event):
            client.send({"type": "FileWrite", "host": words[0], "event": event}, whole_environment=False)
            return 0
        if before_tool := shell_event.tool_event(event):
            if folder := shell_event.folder_of_possible_check(words[0], before_tool):
                client.send(
                    {"type": "ShellCommand", "event": event, "folder": folder}, whole_environment=False
                )
            return 0
        command = {"type": "HookWithRuns" if words[1:] else "Hook", "host": words[0], "event": event}
        if client.send(dict(command), whole_environment=bool(words[1:])):
            raise RuntimeError("the checks were interrupted")
    except BaseException as error:
        import json

        wire.write_all(
            1, json.dumps({"systemMessage": f"ProofRun: nothing was checked: {error}"}).encode() + b"\n"
        )
    return 0


def _drain_input() -> bytes:
    """Returns standard input. It reads to the end even if too long, since a closed pipe fails some hosts."""
    chunks, size = [], 0
    while chunk := os.read(0, 1 << 16):
        if (size := size + len(chunk)) <= _MAX_EVENT_BYTES:
            chunks.append(chunk)
    if size > _MAX_EVENT_BYTES:
        raise ValueError("the event is over 64 MiB")
    return b"".join(chunks)
