"""Carries out the page's messages in child processes, which end when `ui` does, even if it is killed."""

import os
import secrets
import subprocess
import threading
from contextlib import suppress
from datetime import UTC, datetime

from proofrun_cli import sender
from proofrun_cli.host import processes
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.protocol import Message
from proofrund.report.html.controls import ShownJob

_KEPT_BYTES = 256 << 10
_SHOWN_LINES = 400


class Job:
    """One message under way, as if its command had been typed in `folder`."""

    def __init__(self, message: Message, folder: bytes) -> None:
        self.id = secrets.token_hex(8)
        self.exit_code: int | None = None
        self.is_cancelled = False
        self.bytes_printed = 0
        self._started_at = datetime.now(UTC)
        self._redactor = redactor_in(folder, os.environ)
        self._output = b""
        self._process = subprocess.Popen(
            sender.ARGV,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **processes.DETACHED,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        assert self._process.stdin
        with suppress(BrokenPipeError):  # it has died, and its output says why
            self._process.stdin.write(sender.input_for(message))
            self._process.stdin.flush()

    def cancel(self) -> None:
        if self.exit_code is None:
            self.is_cancelled = True
            self._process.terminate()

    def finished(self) -> ShownJob:
        self._reader.join()
        return self.shown()

    def shown(self) -> ShownJob:
        exit_code, output = self.exit_code, self._output
        if exit_code is None:  # half of a secret would not be recognised
            output = output[: output.rfind(b"\n") + 1]
        lines = self._redactor.output(output).splitlines(keepends=True)[-_SHOWN_LINES:]
        return ShownJob(self.id, self._started_at, exit_code, self.is_cancelled, b"".join(lines))

    def _read(self) -> None:
        assert self._process.stdout
        with suppress(BrokenPipeError), self._process:
            while chunk := os.read(self._process.stdout.fileno(), 1 << 16):
                output = self._output + chunk
                is_long = len(output) > _KEPT_BYTES
                self._output = output[-_KEPT_BYTES:].partition(b"\n")[2] if is_long else output
                self.bytes_printed += len(chunk)
            self._process.wait()  # before its input is closed, which would end it
        self.exit_code = self._process.wait()
