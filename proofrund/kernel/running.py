"""Lets every process see which checks are running in a worktree.

A run writes a small file and holds a lock on it. The system drops the lock when the process ends, however it
ends. A process id could not show that, since it means nothing in another sandbox.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.covered_paths import SPOOL_NAME
from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.log.spool import Spool

_IN_GIT_DIR = b"/proofrun-running"
_MAX_BYTES = 1 << 16
_LATEST_SECONDS = 1 << 35


class RunningCheck(NamedTuple):
    project: str
    check: str
    since: float


class RunningChecks:
    """The files lie in the worktree's git directory or, if that is read-only, in the spool."""

    def __init__(self, root: bytes) -> None:
        self._root = root
        self._in_spool = b"%b/%b/running" % (root, SPOOL_NAME)
        self._own: dict[bytes, RunningCheck] = {}
        """This process's runs, by file name. They count even if no file could be written."""

    def now(self, git_dir: bytes) -> list[RunningCheck]:
        found = list(self._own.values())
        for folder in (git_dir + _IN_GIT_DIR, self._in_spool):
            if os.access(folder, os.F_OK):
                found += [run for _, run, is_held in self._of_others(folder) if is_held]
        return found

    @contextmanager
    def listed(self, git_dir: bytes, project: str, check: str) -> Iterator[None]:
        """Lists a run for the duration of the block. The run goes ahead even if others cannot be told."""
        name, run = os.urandom(8).hex().encode(), RunningCheck(project, check, time.time())
        with ExitStack() as stack:
            self._own[name] = run
            stack.callback(self._own.pop, name)
            try:
                stack.enter_context(self._locked_file(git_dir + _IN_GIT_DIR, name, run))
            except OSError:
                with suppress(ProofRunError, OSError):
                    Spool(self._root).prepare()
                    stack.enter_context(self._locked_file(self._in_spool, name, run))
            yield

    @contextmanager
    def _locked_file(self, folder: bytes, name: bytes, run: RunningCheck) -> Iterator[None]:
        ownership.make_shared_folder(folder)
        if os.path.islink(folder):  # a repository could commit one in the spool
            raise NotADirectoryError
        for path, _, is_held in self._of_others(folder):
            if not is_held:  # its process was killed
                _remove(path)
        with open(path := folder + b"/" + name, "xb", buffering=0) as file:
            try:
                # Lock before writing, so that a file with content and no lock is always a dead run's.
                locks.lock(file.fileno())
                with suppress(OSError):  # some filesystems have no modes
                    os.chmod(path, 0o644)
                file.write(msgspec.json.encode(run))
                yield
            finally:
                _remove(path)

    def _of_others(self, folder: bytes) -> Iterator[tuple[bytes, RunningCheck, bool]]:
        """Yields each file's path, its run, and whether a process still holds it."""
        try:
            paths = [folder + b"/" + name for name in os.listdir(folder) if name not in self._own]
        except OSError:
            return
        for path in paths:
            with suppress(OSError, ValueError):  # it has just ended, is not yet written, or is not ours
                if not os.path.islink(path) and (file := open_regular(path)):
                    with file:
                        is_held = not locks.try_lock(file.fileno(), shared=True)
                        run = msgspec.json.decode(file.read(_MAX_BYTES), type=RunningCheck)
                    if 0 < run.since < _LATEST_SECONDS:
                        yield path, run, is_held


def _remove(path: bytes) -> None:
    with suppress(OSError):
        os.unlink(path)
