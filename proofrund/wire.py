"""Where the daemon listens and how frames are cut. The launcher imports this, so it imports nothing new.

A request is four bytes of length, then a msgpack `protocol.Request`. Each reply frame is one byte of
kind, four of length, then the payload.
"""

import os

MAX_REQUEST_BYTES = 8 << 20

EXIT = b"x"
"""One byte of exit code, then the standard output."""
STDERR = b"e"
PROGRESS = b"p"
"""For standard error at once, where the above may wait for the end."""
UPDATE = b"u"
"""A line of `watch`, or nothing if there is no news."""
HEARTBEAT = b"."
WAIT = b"w"
"""How many seconds a prompt should allow for the sweep that is beginning."""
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
    return b"/tmp/proofrun-%d/%b.sock" % (os.getuid(), _context_name())


def fifo_prefix() -> bytes:
    """A daemon adopts only the shells that share its context."""
    return os.path.dirname(socket_path()) + b"/shell-%b-" % _context_name()


def fifos(prefix: bytes, pid: int) -> tuple[bytes, bytes]:
    """A shell writes `ID FOLDER\\0` to the first, and reads `ID|STATE|COLOUR|TEXT\\n` from the second."""
    return b"%b%d.ask" % (prefix, pid), b"%b%d.answer" % (prefix, pid)


def _context_name() -> bytes:
    values = b"\0".join([os.environb.get(name, b"") for name in (b"XDG_RUNTIME_DIR", *CONTEXT)])
    return b"%x" % (int.from_bytes(values) % (2**89 - 1))


def is_private(socket: bytes) -> bool:
    """Whether only this user can have put a socket there."""
    folder = os.lstat(os.path.dirname(socket))
    return folder.st_uid == os.getuid() and folder.st_mode & 0o170077 == 0o040000


def write_all(fd: int, data: bytes) -> OSError | None:
    """Gives what stopped it. A reader that has gone, as `head` does, is no error."""
    left = memoryview(data)
    while left:
        try:
            left = left[os.write(fd, left) :]
        except BlockingIOError:
            import time

            time.sleep(0.001)
        except OSError as error:
            return None if isinstance(error, BrokenPipeError) else error
    return None
