"""Reads what the Python, Node and git processes of a run reported about themselves."""

import os
from collections import defaultdict
from contextlib import suppress

import msgspec

from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.runner.hook_setup import GIT_TRACE

MAX_BYTES = 64 << 20
"""Of each file. What comes after is not read."""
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
        if folder:
            self._read_processes(_start_of(folder + b"/processes"))
            self._read_git_trace(_start_of(os.path.join(folder, GIT_TRACE.encode())))

    def of_all(self, kind: str) -> list[bytes]:
        return [value for value in self.outer[kind] | self.nested[kind] if value]

    def _read_processes(self, data: bytes) -> None:
        words = iter(data.split(b"\0")[:-1])
        for kind, value in zip(words, words, strict=False):
            reports = self.nested if kind.startswith(_NESTED) else self.outer
            values = reports[kind.removeprefix(_NESTED).decode(errors="replace")]
            values.pop(value, None)
            values[value] = None

    def _read_git_trace(self, data: bytes) -> None:
        asking_where = set()
        argvs: dict[str, list[str]] = {}
        for line in data.splitlines():
            if not line.startswith((b'{"event":"start"', b'{"event":"def_repo"')):
                continue
            with suppress(msgspec.DecodeError):
                event = msgspec.json.decode(line.decode(errors="replace"), type=_GitEvent)
                argvs.setdefault(event.sid, event.argv)
                if "rev-parse" in (argv := event.argv) and _WHERE_AM_I.issuperset(
                    argv[argv.index("rev-parse") + 1 :]
                ):
                    asking_where.add(event.sid)
                elif event.worktree and event.sid not in asking_where:
                    asked = {
                        what for what, words in _ASKS_FOR.items() if words.intersection(argvs[event.sid])
                    }
                    self.git_worktrees.setdefault(event.worktree.encode(), set()).update(asked)


def _start_of(path: bytes) -> bytes:
    if not (file := open_regular(path)):
        return b""
    with file:
        return file.read(MAX_BYTES)
