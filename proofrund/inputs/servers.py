"""Finds a server outside the run that may have read files on the run's behalf."""

import ipaddress
import os
import stat
from contextlib import suppress

from proofrund.inputs.trace import Trace
from proofrund.kernel.text import printable

# The C library asks these for users and host names, or sends them log lines.
_SYSTEM_SOCKETS = (
    *(b"/run/nscd/", b"/run/systemd/userdb/", b"/run/systemd/resolve/", b"/run/systemd/journal/"),
    *(b"/lib/sss/pipes/", b"/dev/log", b"/run/avahi-daemon/"),
)
_DNS = 53
_LISTENING = "0A"


def outside_server(trace: Trace) -> str:
    """Returns the address of such a server, or "" if the run talked to none."""
    own = {_real(each) for each in (*trace.bound, *trace.created) if isinstance(each, bytes)}
    for path in sorted(each for each in trace.connected if isinstance(each, bytes)):
        is_system = path.removeprefix(b"/var").startswith(_SYSTEM_SOCKETS)
        if not is_system and _real(path) not in own:
            return printable(path)
    addresses = [each for each in trace.connected if isinstance(each, tuple)]
    ports = {port for host, port in addresses if _may_be_local(host)} - trace.bound - {_DNS}
    # The trace does not show whether a connection that began without blocking was accepted.
    if served := ports & _listening_ports():
        return f"port {min(served)}"
    for path in trace.used:
        with suppress(OSError, ValueError):
            is_pipe = not path.startswith((b"/dev/", b"/proc/")) and stat.S_ISFIFO(os.stat(path).st_mode)
            if is_pipe and _real(path) not in own:
                return printable(path)
    return ""


def _real(path: bytes) -> bytes:
    return path if path.startswith(b"@") else os.path.realpath(path)


def _may_be_local(host: bytes) -> bool:
    with suppress(ValueError):
        return not ipaddress.ip_address(host.decode().removeprefix("::ffff:")).is_global
    return True


def _listening_ports() -> set[int]:
    ports = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with suppress(OSError), open(table) as rows:
            ports |= {int(row[1][-4:], 16) for row in map(str.split, rows) if row[3] == _LISTENING}
    return ports
