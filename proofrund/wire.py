"""Defines where the daemon listens and how messages are framed.

A request is a four-byte length, then a msgpack `protocol.Request`. Each reply frame is a one-byte kind, a
four-byte length, then the payload.

The launcher imports this module, so it imports only what Python has already loaded.
"""

import os

MAX_REQUEST_BYTES = 8 << 20

EXIT = b"x"
"""One byte of exit code, then the standard output."""
STDERR = b"e"
PROGRESS = b"p"
"""Text to write to standard error at once. The text of `STDERR` may be held until the end."""
UPDATE = b"u"
"""A line of `watch`, or nothing if there is no news."""
HEARTBEAT = b"."
WAIT = b"w"
"""How many seconds a prompt should allow for the sweep that is beginning."""
SEND_STREAMS = b"s"
"""The daemon accepts the job and asks for the caller's descriptors. Nothing starts until they arrive."""
DECLINED = b"d"
"""The caller should handle the request in process."""
RETIRED = b"r"
"""This daemon is out of date and has stopped listening."""

KEYS_ON, KEYS_OFF = b"K", b"k"
"""Start and stop reading the caller's keyboard. They share a run's control pipe with signal numbers."""

USER_VARIABLES = (
    b"HOME",
    b"XDG_STATE_HOME",
    b"XDG_CONFIG_HOME",
    b"GIT_CONFIG_GLOBAL",
    b"GIT_CONFIG_SYSTEM",
    b"GIT_CONFIG_NOSYSTEM",
)
"""Variables that select the signing key and git's ignore rules. A caller's must match the daemon's."""

_MAX_SOCKET_PATH = 100


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return kind + len(payload).to_bytes(4) + payload


def socket_path() -> bytes:
    env = os.environb
    runtime = env.get(b"XDG_RUNTIME_DIR", b"")
    usual = runtime + b"/proofrun/d.sock"
    if runtime.startswith(b"/") and len(usual) < _MAX_SOCKET_PATH - 10 and os.access(runtime, os.W_OK):
        return usual
    return b"/tmp/proofrun-%d/%b.sock" % (os.getuid(), _environment_id())


def fifo_prefix() -> bytes:
    """Returns how the paths of shells' FIFOs begin.

    It depends on the `USER_VARIABLES` variables, so a daemon serves only shells that have the same values.
    """
    return os.path.dirname(socket_path()) + b"/shell-%b-" % _environment_id()


def fifos(prefix: bytes, pid: int) -> tuple[bytes, bytes]:
    """Returns the paths of a shell's two FIFOs.

    The shell writes `ID FOLDER\\0` to the first, and reads `ID|STATE|COLOUR|TEXT\\n` from the second.
    """
    return b"%b%d.ask" % (prefix, pid), b"%b%d.answer" % (prefix, pid)


def _environment_id() -> bytes:
    values = b"\0".join([os.environb.get(name, b"") for name in (b"XDG_RUNTIME_DIR", *USER_VARIABLES)])
    return b"%x" % (int.from_bytes(values) % (2**89 - 1))


def is_private(socket: bytes) -> bool:
    """True if the socket's folder belongs to this user and is closed to everyone else."""
    folder = os.lstat(os.path.dirname(socket))
    return folder.st_uid == os.getuid() and folder.st_mode & 0o170077 == 0o040000


def write_all(fd: int, data: bytes) -> OSError | None:
    """Writes all of `data`. Returns the error that stopped it, if any.

    A broken pipe is not an error, since a reader such as `head` may exit early.
    """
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
