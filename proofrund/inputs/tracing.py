"""Runs a command under strace, on the common runner."""

import os
import shutil
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO

from proofrund.inputs import strace_lines
from proofrund.inputs.trace import Trace
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import fifos, leftover_processes
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.run import ObservedRun, run_command
from proofrund.kernel.runner.site import FileChanges, Launch, Site

_GRACE_SECONDS = 1


def find_strace(caller: Caller) -> str:
    if not (found := shutil.which("strace", path=caller.env.get("PATH", os.defpath))):
        raise ProofRunError(
            "this needs Linux and strace 5.3 or later on PATH; install it with `apt install strace` "
            "or `dnf install strace`"
        )
    return found


class _TracedSite:
    """A `Site` that puts strace before each command of another site."""

    def __init__(self, site: Site, prefix: Sequence[str]) -> None:
        self.path, self.worktree_root, self.seen_root = site.path, site.worktree_root, site.seen_root
        self.can_see_installation, self.start = site.can_see_installation, site.start
        self._site, self._prefix = site, prefix

    def launch(self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]) -> Launch:
        # Without the variable, some versions of Node read files through io_uring.
        return self._site.launch([*self._prefix, *argv], folder, {**env, "UV_USE_IO_URING": "0"})

    def reports_folder(self) -> AbstractContextManager[bytes]:
        return self._site.reports_folder()

    def changes(self) -> FileChanges:
        return self._site.changes()


def run_traced(
    strace: str, command: Command, site: Site, caller: Caller, timeout: float | None
) -> tuple[ObservedRun, Trace]:
    """Runs the command. The trace goes through a pipe, so it takes no space on disk."""
    trace = Trace(os.path.join(site.path, os.fsencode(command.folder)))
    with tempfile.TemporaryDirectory(prefix="proofrun-") as folder:
        pipe = os.path.join(folder, "trace")
        # Strace waits for every process, so a server that the command leaves behind would hold it forever.
        ending = threading.Timer(_GRACE_SECONDS, leftover_processes.end_traced, [os.fsencode(pipe)])

        def read(lines: BinaryIO) -> None:
            while line := lines.readline(strace_lines.MAX_LINE):
                trace.feed(line)
                if trace.command_ended and not ending.ident:
                    ending.start()

        try:
            with fifos.read_in_thread(pipe, read):
                traced = _TracedSite(site, [strace, *strace_lines.OPTIONS, "-o", pipe, "--"])
                seen = run_command(command, traced, caller, timeout)
        finally:
            ending.cancel()
    trace.finish()
    return seen, trace
