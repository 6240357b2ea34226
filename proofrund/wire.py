"""Defines where the daemon listens and how messages are framed.

A request is a four-byte length, then a msgpack `protocol.Request`. Each reply frame is a one-byte kind, a
four-byte length, then the payload.

The launcher imports this module, so it imports only what Python has already loaded.
"""

import os

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Mapping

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
"""The daemon accepts the job and asks for the caller's descriptors. Nothing starts until they arrive.

The payload is the daemon's pid. Under socket activation, the socket itself would name systemd.
"""
SAVE = b"f"
"""The contents of the output file that the caller named.

The caller writes it, and replies as it would send a request: with the `errno` in decimal, or 0.
"""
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
ZONE_VARIABLES = (b"TZ", b"TZDIR")
"""Variables that select the time zone, of which a process has only one. A saved page shows times in it."""

_MAX_SOCKET_PATH = 100


def frame(kind: bytes, payload: bytes = b"") -> bytes:
    return kind + len(payload).to_bytes(4) + payload


def git_settings(
    env: "Mapping[bytes, bytes]", keys: tuple[bytes, ...] = (b"safe.directory",)
) -> dict[bytes, bytes]:
    """Returns `GIT_CONFIG_COUNT` and its numbered variables, reduced to the settings with these keys.

    Other settings can hold tokens, name programs or change what git ignores. A caller's result for the
    default keys must match the daemon's.
    """
    try:
        count = min(int(env.get(b"GIT_CONFIG_COUNT", b"0")), len(env))
    except ValueError:
        return {}
    kept: dict[bytes, bytes] = {}
    for given in range(count):
        key, value = env.get(b"GIT_CONFIG_KEY_%d" % given, b""), env.get(b"GIT_CONFIG_VALUE_%d" % given)
        if key.lower() in keys and value is not None:
            number = len(kept) // 2
            kept |= {b"GIT_CONFIG_KEY_%d" % number: key.lower(), b"GIT_CONFIG_VALUE_%d" % number: value}
    return {b"GIT_CONFIG_COUNT": b"%d" % (len(kept) // 2), **kept} if kept else {}


def socket_path() -> bytes:
    env = os.environb
    runtime = env.get(b"XDG_RUNTIME_DIR", b"")
    usual = runtime + b"/proofrun/d.sock"
    fits = runtime.startswith(b"/") and len(usual) < _MAX_SOCKET_PATH - 10
    # Under `sudo -E`, root could write to another user's folder, and would take that user's socket.
    if fits and os.access(runtime, os.W_OK) and (os.getuid() or not os.stat(runtime).st_uid):
        return usual
    return b"/tmp/proofrun-%d/%b.sock" % (os.getuid(), _environment_id())


def fifo_prefix() -> bytes:
    """Returns how the paths of shells' FIFOs begin.

    It depends on `USER_VARIABLES` and `git_settings`, so a daemon serves only shells with the same values.
    """
    return os.path.dirname(socket_path()) + b"/shell-%b-" % _environment_id()


def fifos(prefix: bytes, pid: int) -> tuple[bytes, bytes]:
    """Returns the paths of a shell's two FIFOs.

    The shell writes `ID FOLDER\\0` to the first, and reads `ID|STATE|COLOUR|TEXT\\n` from the second.
    If ID starts with `#`, `ID|wait|SECONDS\\n` may come first.
    """
    return b"%b%d.ask" % (prefix, pid), b"%b%d.answer" % (prefix, pid)


def late_answer(prefix: bytes, pid: int) -> bytes:
    """Returns the path of the file in which fish finds an answer that came after its prompt."""
    return b"%b%d.late" % (prefix, pid)


def _environment_id() -> bytes:
    chosen = [os.environb.get(name, b"") for name in (b"XDG_RUNTIME_DIR", *USER_VARIABLES)]
    values = b"\0".join([*chosen, *git_settings(os.environb).values()])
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
