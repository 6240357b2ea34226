"""Runs checks for the editor in child processes, away from the protocol's stdin and stdout."""

import asyncio
import codecs
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, PIPE, STDOUT

from proofrun_cli.host import processes

_CHUNK_BYTES = 65536


def only(name: str) -> str:
    """Returns the `run-all` option for one check. Unlike `run NAME`, it takes any name, even `--help`."""
    return '--only="{}"'.format(name.replace('"', '""'))


class Runs:
    def __init__(self) -> None:
        self._processes: set[asyncio.subprocess.Process] = set()

    async def run_all(self, folder: str, option: str, on_output: Callable[[str], None]) -> int:
        """Runs `proofrun run-all OPTION` and returns its exit code. Cancelling ends the run."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "proofrun_cli", "run-all", option),
            cwd=folder,
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=STDOUT,
            **processes.DETACHED,  # keeps a check from drawing on the editor's terminal
        )
        self._processes.add(process)
        try:
            assert process.stdout
            decoder = codecs.getincrementaldecoder("utf-8")("replace")
            while chunk := await process.stdout.read(_CHUNK_BYTES):
                on_output(decoder.decode(chunk).removesuffix("\n"))
            return await process.wait()
        finally:
            _end(process)
            await process.communicate()
            self._processes.discard(process)

    def end_all(self) -> None:
        for process in self._processes:
            _end(process)


def _end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
