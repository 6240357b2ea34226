"""Follows a run's processes through their system calls, and collects the paths that they used."""

import posixpath
import re
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from proofrund.inputs import walkers
from proofrund.inputs.strace_lines import (
    ENDED,
    MAX_TASKS,
    CallParser,
    SystemCall,
    UnreadableTraceError,
    descriptor_path,
)
from proofrund.kernel.runner.results.sightings import RUNS_ELSEWHERE
from proofrund.kernel.text import printable

MAX_BYTES = 256 << 20
"""Of all that is remembered, with `_OVERHEAD` added for each item."""
_OVERHEAD = 200

_FORKS = {b"clone", b"clone3", b"fork", b"vfork"}
_STATS = {b"stat", b"lstat", b"stat64", b"lstat64", b"newfstatat", b"fstatat64", b"statx"}
_CREATES = (b"mkdir", b"mknod", b"symlink", b"link", b"rename", b"creat")
_REMAPS = {b"mount", b"move_mount", b"chroot", b"pivot_root", b"setns", b"open_by_handle_at"}
_MAKE = (b"make", b"gmake")
_EXIT = re.compile(rb"(\d{1,10}) ++\+\+\+ (exited|killed)")
_PORT = re.compile(rb"sin6?_port=htons\((\d{1,5})\)")


@dataclass
class _Process:
    program: walkers.Program
    listed: set[bytes] = field(default_factory=set)
    found: set[bytes] = field(default_factory=set)
    passed: set[bytes] = field(default_factory=set)
    """The names that a walker has had its one stat of."""


@dataclass
class _Task:
    process: _Process
    cwd: list[bytes]
    """One path, in a list that threads share."""
    last_stat: bytes = b""
    last_probe: bytes = b""
    opened_after_stat: bool = False
    listing: bytes = b""
    unexplained: bytes = b""
    """The folder that it listed last, until that turns out to be pytest's walk."""


class Trace:
    """Absolute paths, as the processes spelt them. Feed it every line, and then call `finish`."""

    def __init__(self, cwd: bytes, max_bytes: int = MAX_BYTES) -> None:
        self.used: set[bytes] = set()
        """Opened, executed, stat-ed or looked for."""
        self.found: Counter[bytes] = Counter()
        """How many processes found each path, and did not go on to list it as a walk does."""
        self.created: set[bytes] = set()
        self.listed: Counter[bytes] = Counter()
        """How often each folder was listed for an unknown purpose."""
        self.searched: set[bytes] = set()
        """Listed by Python's import system, make or a walker, to learn which names exist."""
        self.walked: set[tuple[bytes, str]] = set()
        """Listed by a walker, each with the pattern that it seeks."""
        self.connected: set[bytes | tuple[bytes, int]] = set()
        self.bound: set[bytes | int] = set()
        """The run's own sockets and ports."""
        self.gap = ""
        """Why the trace is incomplete, if it is."""
        self.command_ended = False
        self._parser, self._cwd, self._bytes_left = CallParser(), cwd, max_bytes
        self._first: int | None = None
        self._tasks: dict[int, _Task] = {}
        self._early: dict[int, list[SystemCall]] = {}
        self._is_unreadable = False

    def feed(self, line: bytes) -> None:
        if (ended := _EXIT.match(line)) and int(ended[1]) == self._first:
            self.command_ended = True
        if not self._is_unreadable:
            try:
                self._take(self._parser.calls_in(line))
            except UnreadableTraceError as error:
                self._is_unreadable, self.gap = True, self.gap or str(error)

    def finish(self) -> None:
        try:
            self._take(self._parser.never_finished())
            while self._early:  # the parent was killed before its fork returned
                task = next(iter(self._early))
                self._tasks[task] = _Task(_Process(walkers.Program()), [b""])
                self._take(self._early.pop(task))
        except UnreadableTraceError as error:
            self._note_gap(str(error))
        if not self.command_ended:
            self._note_gap("strace did not follow the command to its end; ptrace may be forbidden here")

    def _note_gap(self, cause: str) -> None:
        self.gap = self.gap or cause

    def _spend(self, size: int) -> None:
        self._bytes_left -= size + _OVERHEAD
        if self._bytes_left < 0 or len(self._tasks) > MAX_TASKS:
            raise UnreadableTraceError("the run used too many paths or processes to remember")

    def _add(self, paths: set[bytes], path: bytes) -> None:
        if path not in paths:
            self._spend(len(path))
            paths.add(path)

    def _take(self, calls: Iterable[SystemCall]) -> None:
        waiting = deque(calls)
        while waiting:
            call = waiting.popleft()
            if self._first is None:
                self._first, self._tasks[call.task] = (
                    call.task,
                    _Task(_Process(walkers.Program()), [self._cwd]),
                )
            if not (task := self._tasks.get(call.task)):  # a child can run before its parent's fork returns
                self._spend(len(call.arguments) + len(call.result))
                self._early.setdefault(call.task, []).append(call)
            elif call.name == ENDED:
                del self._tasks[call.task]
            elif call.name in _FORKS:
                waiting.extendleft(reversed(self._fork(task, call)))
            else:
                self._apply(task, call)

    def _fork(self, parent: _Task, call: SystemCall) -> list[SystemCall]:
        """Records the child, and returns the calls that it has already made."""
        if not call.result.isdigit() or len(call.result) > 10:
            return []
        process = parent.process if b"CLONE_THREAD" in call.arguments else _Process(parent.process.program)
        cwd = parent.cwd if b"CLONE_FS" in call.arguments else [*parent.cwd]
        self._tasks[int(call.result)] = _Task(process, cwd)
        early = self._early.pop(int(call.result), [])
        self._spend(-_OVERHEAD - sum(len(each.arguments) + len(each.result) + _OVERHEAD for each in early))
        return early

    def _apply(self, task: _Task, call: SystemCall) -> None:
        name, program = call.name, task.process.program.name
        if name.startswith(b"getdents"):
            # A listing takes several calls, of which the last returns nothing.
            if (folder := descriptor_path(call.arguments)) != task.listing and call.result != b"0":
                self._list(task, folder)
            task.listing = b"" if call.result == b"0" else folder
        elif name == b"fchdir":
            task.cwd[0] = task.cwd[0] if call.failed else descriptor_path(call.arguments)
        elif name in (b"connect", b"bind", b"getsockname"):
            self._socket(task, call)
        elif name == b"io_uring_setup":
            # Node reads files only through a polled ring. Its other ring batches calls to epoll.
            if not call.failed and (program != b"node" or b"IORING_SETUP_SQPOLL" in call.arguments):
                self._note_gap(f"{printable(program)} used io_uring, whose reads strace cannot see")
        elif name in _REMAPS:
            if not call.failed:
                self._note_gap(f"{printable(program)} entered a container, where files have other paths")
        elif name != b"getcwd" and (strings := call.strings()):
            self._use_paths(task, call, strings)

    def _use_paths(self, task: _Task, call: SystemCall, strings: list[tuple[bytes, bytes]]) -> None:
        name = call.name
        if name.startswith(b"symlink"):
            strings = strings[1:]
        named = strings[:2] if name.startswith((b"rename", b"link")) else strings[:1]
        if not (paths := [self._absolute(task, *each) for each in named if each[1]]):
            return  # a call on a descriptor, which was seen when it was opened
        path, last_stat, last_probe = paths[0], task.last_stat, task.last_probe
        task.last_stat, task.last_probe = posixpath.normpath(path) if name in _STATS else b"", b""
        if name in _STATS and self._walks_past(task, call, last_probe):
            task.last_stat = b""
            return
        for each in paths:
            self._add(self.used, each)
        if call.failed:
            return
        if (found := posixpath.normpath(path)) not in task.process.found:
            task.process.found.add(found)
            self.found[found] += 1
        if name.startswith(_CREATES) or b"O_CREAT" in call.arguments:
            self._add(self.created, paths[-1])
        if name.startswith(b"open") and (real := descriptor_path(call.result)).startswith(b"/"):
            self._add(self.used, real)  # it may have been reached through a link that is gone by the end
            # Python's import system spells out whole paths, so a relative one is the program's own.
            is_own = task.process.program.is_python and not named[0][1].startswith(b"/")
            task.opened_after_stat = last_stat == posixpath.normpath(path) and not is_own
        elif name == b"chdir":
            task.cwd[0] = path
        elif name.startswith(b"execve"):
            argv = [word for _, word in strings[1:]]
            task.process = _Process(walkers.program_of(path, argv))
            if re.fullmatch(RUNS_ELSEWHERE, program := task.process.program.name):
                self._note_gap(f"it ran {printable(program)}, which works in a container or somewhere else")

    def _absolute(self, task: _Task, folder: bytes, path: bytes) -> bytes:
        if not (path := posixpath.join(folder or task.cwd[0], path)).startswith(b"/"):
            self._note_gap("the working folder of a process is unknown")
        return path

    def _walks_past(self, task: _Task, call: SystemCall, last_probe: bytes) -> bool:
        """True if this stat is a known part of a walk, and says nothing about the file's use."""
        path, process = task.last_stat, task.process
        for probe in walkers.PYTEST_PROBES:
            if path.endswith(probe) and (folder := posixpath.dirname(path[: -len(probe)])) in process.listed:
                task.last_probe = path[: -len(probe)]
                if task.unexplained == folder:
                    task.unexplained = b""
                    self.listed[folder] -= 1
                    self.walked.add((folder, walkers.PYTHON_FILES))
                return True
        if path == last_probe:
            return True
        idle_stat = process.program.walker.idle_stat
        if idle_stat == "none" or call.failed or posixpath.dirname(path) not in process.listed:
            return False
        if idle_stat == "lstat":
            return call.name.startswith(b"lstat") or b"AT_SYMLINK_NOFOLLOW" in call.arguments
        is_first = path not in process.passed
        self._add(process.passed, path)
        # A walker's own kind of file may be skipped after this stat, because a cache has its result.
        return is_first and not walkers.is_sought(path, process.program.walker)

    def _list(self, task: _Task, folder: bytes) -> None:
        process, program = task.process, task.process.program
        is_first = folder not in process.listed
        self._add(process.listed, folder)
        if folder in process.found:
            process.found.remove(folder)
            self.found[folder] -= 1
        if program.walker.seeks and (is_first or not program.walker.runs_tests):
            self.walked.add((folder, program.walker.seeks))
            # This may be go's cache checking a folder that a test once listed.
            if program.name == b"go" and task.opened_after_stat:
                self.searched.add(folder)
        elif (program.is_python and task.opened_after_stat) or program.walker.seeks or program.name in _MAKE:
            self.searched.add(folder)
        else:
            self.listed[folder] += 1
            task.unexplained = folder

    def _socket(self, task: _Task, call: SystemCall) -> None:
        if call.failed and b"EINPROGRESS" not in call.result:
            return
        texts, port = [text for _, text in call.strings()], _PORT.search(call.arguments)
        if not texts or not (port or b"sun_path=" in call.arguments):
            return
        before = len(self.bound) + len(self.connected)
        if port and call.name == b"connect":
            self.connected.add((texts[0], int(port[1])))
        elif port:
            self.bound.add(int(port[1]))
        else:
            path = b"@" + texts[0] if b"sun_path=@" in call.arguments else self._absolute(task, b"", texts[0])
            (self.connected if call.name == b"connect" else self.bound).add(path)
        if len(self.bound) + len(self.connected) > before:
            self._spend(len(call.arguments))
