"""Binds the daemon's socket. It allows one daemon at a time, and replaces a dead or frozen one's socket."""

import os
import socket
from contextlib import suppress

from proofrund import wire
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import locks, systemd
from proofrund.kernel.text import printable

_PROBE_SECONDS = 1


class AlreadyRunningError(ProofRunError):
    pass


class Listener:
    def __init__(self) -> None:
        inherited = systemd.inherited_socket()
        self.is_inherited = inherited is not None
        self.path = os.fsencode(inherited.getsockname()) if inherited else wire.socket_path()
        self.socket = inherited or _bind(self.path)
        self.socket.setblocking(False)
        self._inode = self._inode_at_path()

    def is_reachable(self) -> bool:
        """True unless the socket was removed or replaced by a newer daemon's."""
        return self._inode_at_path() == self._inode

    def withdraw(self) -> None:
        """Removes the socket's path, unless it belongs to systemd or to a newer daemon."""
        if not self.is_inherited and self.is_reachable():
            with suppress(OSError):
                os.unlink(self.path)

    def _inode_at_path(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except (OSError, ValueError):  # ValueError: an abstract socket has no path
            return None


def _bind(path: bytes) -> socket.socket:
    folder = os.path.dirname(path)
    os.makedirs(folder, 0o700, exist_ok=True)
    if not wire.is_private(path):
        raise ProofRunError(f"{printable(folder)} must be a folder of your own, with mode 0700")
    with locks.locked_folder(folder):
        if _is_answered(path):
            raise AlreadyRunningError(f"a daemon already answers at {printable(path)}")
        listening = socket.socket(socket.AF_UNIX)
        fresh = path + b".new"
        with suppress(FileNotFoundError):
            os.unlink(fresh)
        listening.bind(fresh)
        os.chmod(fresh, 0o600)
        listening.listen(socket.SOMAXCONN)
        os.replace(fresh, path)
        return listening


def _is_answered(path: bytes) -> bool:
    """True if a live daemon listens at `path`. It replies even to an empty request, unless it is frozen."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_PROBE_SECONDS)
        try:
            probe.connect(path)
            probe.sendall(bytes(4))
            return bool(probe.recv(1))
        except OSError:
            return False
