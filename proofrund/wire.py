"""Where the daemon listens and how frames are cut. The launcher imports this, so it imports nothing new.

A request is four bytes of length, then a msgpack `protocol.Request`. Each reply frame is one byte of
kind, four of length, then the payload.
"""

import os

MAX_REQUEST_BYTES = 8 << 20

STDOUT = b"o"
STDERR = b"e"
PROGRESS = b"p"
"""For standard error at once, where the two above may wait for the end."""
EXIT = b"x"
HEARTBEAT = b"."
SEND_STREAMS = b"s"
"""The daemon will do the run. Until it has the caller's descriptors, nothing has started."""
DECLINED = b"d"
"""The caller should run the engine itself."""
RETIRED = b"r"
"""This daemon is out of date and has stopped listening."""

KEYS_ON, KEYS_OFF = b"K", b"k"
"""Sent down a run's control pipe, among signal numbers: whether to read the caller's keyboard."""

CONTEXT = (
    b"HOME",
    b"XDG_STATE_HOME",
    b"XDG_CONFIG_HOME",
    b"GIT_CONFIG_GLOBAL",
    b"GIT_CONFIG_SYSTEM",
    b"GIT_CONFIG_NOSYSTEM",
)
"""Variables that choose the key and git's ignore rules. A daemon answers only callers who agree on them."""

_MAX_SOCKET_PATH = 100


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return kind + len(payload).to_bytes(4) + payload


def socket_path() -> bytes:
    env = os.environb
    runtime = env.get(b"XDG_RUNTIME_DIR", b"")
    usual = runtime + b"/proofrun/d.sock"
    if runtime.startswith(b"/") and len(usual) < _MAX_SOCKET_PATH - 10 and os.access(runtime, os.W_OK):
        return usual
    names = b"\0".join([runtime, *(env.get(name, b"") for name in CONTEXT)])
    return b"/tmp/proofrun-%d/%x.sock" % (os.getuid(), int.from_bytes(names) % (2**89 - 1))


def is_private(socket: bytes) -> bool:
    """Whether only this user can have put a socket there."""
    folder = os.lstat(os.path.dirname(socket))
    return folder.st_uid == os.getuid() and folder.st_mode & 0o170077 == 0o040000


def write_all(fd: int, data: bytes) -> None:
    """A reader that has gone, as `head` does, is no error."""
    left = memoryview(data)
    while left:
        try:
            left = left[os.write(fd, left) :]
        except BlockingIOError:
            import time

            time.sleep(0.001)
        except OSError:
            return
