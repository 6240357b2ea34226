"""Sends a message through a child process, since a job takes over its sender's streams and signals."""

from contextlib import suppress
from typing import NamedTuple

import anyio
from anyio.abc import ByteReceiveStream

from proofrun_cli import sender
from proofrun_cli.host import processes
from proofrund.protocol import Message

_WIND_UP_SECONDS = 6


class Answer(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: bytes


async def ask(message: Message) -> Answer:
    """Returns what the command line would print for the message. Cancelling ends a run, and waits for it."""
    process = await anyio.open_process(sender.ARGV, **processes.DETACHED)
    assert process.stdin
    stdout, stderr = bytearray(), bytearray()
    try:
        async with anyio.create_task_group() as readers:
            readers.start_soon(_read, process.stdout, stdout)
            readers.start_soon(_read, process.stderr, stderr)
            with suppress(anyio.BrokenResourceError):  # it has died, and its output says why
                await process.stdin.send(sender.input_for(message))
        return Answer(await process.wait(), bytes(stdout), bytes(stderr))
    finally:
        with anyio.move_on_after(_WIND_UP_SECONDS, shield=True):
            await process.aclose()  # closes its input, and kills it if the time runs out


async def _read(stream: ByteReceiveStream | None, into: bytearray) -> None:
    assert stream
    async for chunk in stream:
        into += chunk
