"""Parses strace's output into system calls.

Strace prints every string in hexadecimal here, so no file name can be mistaken for its syntax.
"""

import re
from typing import NamedTuple

_CALLS = (
    "%file,clone,?clone3,?fork,?vfork,fchdir,?getdents,getdents64,"
    "connect,bind,getsockname,?io_uring_setup,setns,?open_by_handle_at"
)
OPTIONS = (
    *("-f", "--seccomp-bpf", "-q", "-y", "-xx", "-s", "256", "-e", f"trace={_CALLS}"),
    *("-e", "verbose=execve,?execveat,?clone3,?openat2,connect,bind,getsockname,?io_uring_setup"),
)
MAX_LINE = 1 << 18
MAX_TASKS = 50_000
_MAX_UNFINISHED_BYTES = 32 << 20

_LINE = re.compile(rb"(\d{1,10}) ++(?:(\w{1,40})\(|<\.\.\. \w++ resumed>|(\+\+\+ |--- |\?\?\?))")
_PATH = re.compile(rb'(?:<([\\x0-9a-f]*+)>(?:\(deleted\))?, )?"([\\x0-9a-f]*+)"')
_DESCRIPTOR = re.compile(rb"<([\\x0-9a-f]++)>")
ENDED = b"+++"
"""The name of the call that stands for the end of a thread or process."""


class UnreadableTraceError(Exception):
    """The trace is malformed or past a limit. The message completes "the trace is incomplete, because"."""


class SystemCall(NamedTuple):
    task: int
    """The thread or process."""
    name: bytes
    arguments: bytes
    result: bytes
    """`?` if the call never returned."""

    @property
    def failed(self) -> bool:
        return self.result.startswith(b"-1")

    def strings(self) -> list[tuple[bytes, bytes]]:
        """Returns each string, after the path of the descriptor that precedes it, if one does."""
        return [(_decoded(folder), _decoded(text)) for folder, text in _PATH.findall(self.arguments)]


def descriptor_path(text: bytes) -> bytes:
    """Returns the path of the first descriptor in a call's arguments or result, or no bytes."""
    found = _DESCRIPTOR.search(text)
    return _decoded(found[1]) if found else b""


def _decoded(text: bytes) -> bytes:
    try:
        return bytes.fromhex(text.replace(b"\\x", b"").decode())
    except ValueError:
        raise UnreadableTraceError("strace wrote a string that is not hexadecimal") from None


class CallParser:
    """Joins the two halves of a call that strace interrupted to print another task's."""

    def __init__(self) -> None:
        self._unfinished: dict[int, tuple[bytes, bytes]] = {}
        self._held_bytes = 0

    def calls_in(self, line: bytes) -> list[SystemCall]:
        if not line.endswith(b"\n") or not (found := _LINE.match(line)):
            raise UnreadableTraceError(
                "strace wrote a line that is cut short, too long or of an unknown form"
            )
        task, name, rest = int(found[1]), found[2], line[found.end() : -1]
        if found[3] and (found[3] != b"+++ " or rest.startswith(b"superseded")):
            return []
        begun = self._unfinished.pop(task, None)
        self._held_bytes -= len(begun[1]) if begun else 0
        calls = [SystemCall(task, *begun, b"?")] if begun and (name or found[3]) else []
        if found[3]:
            return [*calls, SystemCall(task, ENDED, b"", b"")]
        if not name:
            if not begun:  # an exec in a thread returns in the main thread
                return []
            name, rest = begun[0], begun[1] + rest
        if rest.endswith(b" <unfinished ...>"):
            self._unfinished[task] = name, (rest := rest.removesuffix(b" <unfinished ...>"))
            self._held_bytes += len(rest)
            if len(self._unfinished) > MAX_TASKS or self._held_bytes > _MAX_UNFINISHED_BYTES:
                raise UnreadableTraceError("too many calls were under way at once")
            return calls
        arguments, returned, result = rest.rpartition(b" = ")
        return [*calls, SystemCall(task, name, *((arguments, result) if returned else (rest, b"?")))]

    def never_finished(self) -> list[SystemCall]:
        return [SystemCall(task, *begun, b"?") for task, begun in self._unfinished.items()]
