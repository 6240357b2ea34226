"""Holds the client's POSIX-only calls, because `proofrund.kernel.host` is too slow to import.

Every command needs this module, so it imports only `_socket` and what Python has already loaded.
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`, which is slow
import _socket
import os
import sys

ENVIRONMENT = os.environb


def expect_exit_codes() -> None:
    """Resets SIGCHLD. If it were inherited as ignored, every child's exit code would read as 0."""
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)


def limits_to_tell() -> dict[int, tuple[int, int]]:
    """Returns this process's resource limits, except on Linux, where the daemon reads them itself."""
    if sys.platform == "linux":
        return {}
    import resource

    kinds = [kind for name, kind in vars(resource).items() if name.startswith("RLIMIT_")]
    return {kind: resource.getrlimit(kind) for kind in kinds}


def local_socket() -> _socket.socket:
    return _socket.socket(_socket.AF_UNIX)


def send_descriptors(connection: _socket.socket, fds: tuple[int, ...]) -> None:
    packed = b"".join([fd.to_bytes(4, sys.byteorder) for fd in fds])
    connection.sendmsg([b"!"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
