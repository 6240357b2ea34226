"""Identifies the process at the other end of the socket, and compares its rights with the daemon's.

The comparison stops a caller from using the daemon to escape its sandbox.
"""

import _socket  # `socket` is slow to import, and `verify` waits for this module
import os
import resource
import struct
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

_NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "time", "user", "uts")
_LIMITS = range(16)  # every RLIMIT_ of Linux
_CONFINING = (b"Uid", b"Gid", b"Groups", b"Cap", b"NoNewPrivs", b"Seccomp", b"Cpus_allowed:")
_SOL_LOCAL, _LOCAL_PEERCRED, _LOCAL_PEERPID = 0, 1, 2

Limits = Mapping[int, tuple[int, int]]


class Peer(NamedTuple):
    pid: int
    """0 if it cannot be told. Such a peer counts as sandboxed."""
    uid: int

    @property
    def is_our_user(self) -> bool:
        return self.uid == os.getuid()


def peer_of(connection: _socket.socket) -> Peer:
    if sys.platform == "linux":
        pid, uid, _ = struct.unpack("iII", connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12))
    else:
        _, uid = struct.unpack_from("II", connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, 76))
        try:
            pid = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
        except OSError:  # the peer has closed, though its request can still be read
            pid = 0
    return Peer(pid, uid)


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def sees_our_files(pid: int) -> bool:
    """True if a path names the same file for that process as for this one."""
    return sys.platform != "linux" or _same(pid, _file_system_view)


def is_confined_like_us(pid: int) -> bool:
    """True if a command would have the same rights and limits under that process as under this one."""
    if is_sandboxed(pid):  # a sandbox's rules cannot be read, so they cannot be compared
        return False
    return _same(pid, _linux_confinement if sys.platform == "linux" else _macos_confinement)


def other_limits(pid: int | None, told: Limits) -> Limits:
    """Returns the caller's resource limits that differ from this process's.

    Most agents have one that differs, because Node raises it. Only Linux can read another process's, so
    elsewhere the caller has `told` them.
    """
    if pid in (None, os.getpid()):
        return {}
    try:
        theirs = told or _limits_of(pid or 0)
    except ProcessLookupError:
        return {}
    return {kind: limit for kind, limit in theirs.items() if limit != resource.getrlimit(kind)}


def can_apply(told: Limits) -> bool:
    """True if a child of this process can take these limits, which means that only soft ones differ."""
    for kind, (soft, hard) in told.items():
        try:
            our_soft, our_hard = resource.getrlimit(kind)
        except (ValueError, OverflowError):
            return False
        # macOS lets only a main thread change the stack's limit, and checks are started by others.
        if hard != our_hard or (kind == resource.RLIMIT_STACK and soft != our_soft):
            return False
    return True


def is_sandboxed(pid: int) -> bool:
    """True if the process runs in a sandbox.

    On Linux this tests `NoNewPrivs`, which bubblewrap, Landlock and seccomp all set first.
    """
    if sys.platform == "linux":
        with suppress(OSError), open(f"/proc/{pid}/status", "rb") as status:
            return b"\nNoNewPrivs:\t1" in status.read()
        return True  # a process that cannot be inspected is not trusted
    import ctypes

    return pid <= 0 or bool(ctypes.CDLL(None).sandbox_check(pid, None, 0))


def _same(pid: int, describe: Callable[[int], object]) -> bool:
    try:
        return pid > 0 and describe(pid) == describe(os.getpid())
    except OSError:
        return False


def _limits_of(pid: int) -> Limits:
    if sys.platform == "linux":
        return {kind: resource.prlimit(pid, kind) for kind in _LIMITS}
    return {}


def _file_system_view(pid: int) -> object:
    return os.readlink(f"/proc/{pid}/ns/mnt"), os.stat(f"/proc/{pid}/root")[1:3]


def _linux_confinement(pid: int) -> object:
    def read(name: str) -> bytes:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()

    try:
        label = read("attr/current")
    except OSError:  # no security module
        label = b""
    namespaces = [
        os.readlink(link) for name in _NAMESPACES if os.path.lexists(link := f"/proc/{pid}/ns/{name}")
    ]
    rights = [line for line in read("status").splitlines() if line.startswith(_CONFINING)]
    hard_limits = [hard for _, hard in _limits_of(pid).values()]
    return (
        _file_system_view(pid),
        namespaces,
        rights,
        label,
        hard_limits,
        os.getpriority(os.PRIO_PROCESS, pid),
    )


def _macos_confinement(pid: int) -> object:
    return os.getpriority(os.PRIO_PROCESS, pid)
