"""Reads what the Python, Node and git processes of a run reported about themselves."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.runner.hook_setup import GIT_TRACE
from proofrund.kernel.runner.results.session import UNDECODABLE

_MAX_FILE_BYTES = 1 << 30
_MAX_REPORT_BYTES = 16 << 20
_MAX_KEPT_BYTES = 128 << 20
"""Of the distinct reports, with `_OVERHEAD` added for each."""
_OVERHEAD = 300
_PIECE_BYTES = 1 << 18
_MAX_PATH = 4096
_NOT_ONE_PATH = b"packages seen", b"hooked under", b"use"
_GIT_EVENT = rb'\{"event":"(?:start|def_repo)".*'
_NESTED = b"nested "
_WHERE_AM_I = frozenset(
    [
        "--show-toplevel",
        "--show-prefix",
        "--show-cdup",
        "--git-dir",
        "--git-common-dir",
        "--absolute-git-dir",
        "--is-inside-work-tree",
        "--is-inside-git-dir",
        "--is-bare-repository",
        "--path-format=absolute",
        "-q",
        "--quiet",
    ]
)

_ASKS_FOR = {
    b"branch": {"symbolic-ref", "--abbrev-ref", "--symbolic-full-name", "branch"},
    b"tags": {"describe", "tag", "--tags"},
}


class _TooMuchError(Exception):
    pass


class _GitEvent(msgspec.Struct):
    event: str
    sid: str
    argv: list[str] = []
    worktree: str = ""


class ProcessReports:
    """The values reported under each kind, each once, with the latest last."""

    def __init__(self, folder: bytes | None = None) -> None:
        self.outer: defaultdict[str, dict[bytes, None]] = defaultdict(dict)
        self.nested: defaultdict[str, dict[bytes, None]] = defaultdict(dict)
        """From processes that a test started."""
        self.git_worktrees: dict[bytes, set[bytes]] = {}
        """Those in which git was asked more than where it is, each with `branch` and `tags` if asked for."""
        self.gap = ""
        """Why not all of it was read."""
        self._bytes_left = _MAX_KEPT_BYTES
        if folder:
            try:
                self._read_processes(folder + b"/processes")
                self._read_git_trace(os.path.join(folder, GIT_TRACE.encode()))
            except _TooMuchError:
                self.gap = "its processes reported more than can be read"

    def of_all(self, kind: str) -> list[bytes]:
        return [value for value in self.outer[kind] | self.nested[kind] if value]

    def _spend(self, size: int) -> None:
        self._bytes_left -= size + _OVERHEAD
        if self._bytes_left < 0:
            raise _TooMuchError

    def _read_processes(self, path: bytes) -> None:
        words: list[bytes] = []
        for piece in _pieces(path, b"\0"):
            words += piece.split(b"\0")
            pairs = list(zip(words[::2], words[1::2], strict=False))
            del words[: 2 * len(pairs)]
            # Most reports repeat earlier ones, and only the last of each counts.
            for kind, value in reversed(dict.fromkeys(reversed(pairs))):
                if len(value) > _MAX_PATH and not kind.endswith(_NOT_ONE_PATH):
                    continue
                reports = self.nested if kind.startswith(_NESTED) else self.outer
                values = reports[kind.removeprefix(_NESTED).decode(errors="replace")]
                if values.pop(value, True):
                    self._spend(len(kind) + len(value))
                values[value] = None

    def _read_git_trace(self, path: bytes) -> None:
        asks_for: dict[str, tuple[bytes, ...] | None] = {}
        for piece in _pieces(path, b"\n"):
            for line in re.findall(_GIT_EVENT, piece):
                with suppress(*UNDECODABLE):
                    event = msgspec.json.decode(line.decode(errors="replace"), type=_GitEvent)
                    if event.sid not in asks_for:
                        self._spend(len(event.sid))
                        asks_for[event.sid] = _asked_for(event.argv)
                    if event.worktree and (asked := asks_for[event.sid]) is not None:
                        if (worktree := event.worktree.encode()) not in self.git_worktrees:
                            self._spend(len(worktree))
                        self.git_worktrees.setdefault(worktree, set()).update(asked)


def _asked_for(argv: list[str]) -> tuple[bytes, ...] | None:
    """Returns None if git was only asked where it is."""
    if "rev-parse" in argv and _WHERE_AM_I.issuperset(argv[argv.index("rev-parse") + 1 :]):
        return None
    return tuple(what for what, words in _ASKS_FOR.items() if words.intersection(argv))


def _pieces(path: bytes, separator: bytes) -> Iterator[bytes]:
    """Yields the file in pieces, split at some of its separators. What follows the last is unfinished."""
    if not (file := open_regular(path)):
        return
    with file:
        if (size := os.fstat(file.fileno()).st_size) > _MAX_FILE_BYTES:
            raise _TooMuchError
        rest = b""
        for _ in range(0, size, _PIECE_BYTES):  # a server that the run left may still be appending
            piece, found, rest = (rest + file.read(_PIECE_BYTES)).rpartition(separator)
            if len(rest) > _MAX_REPORT_BYTES:
                raise _TooMuchError
            if found:
                yield piece
