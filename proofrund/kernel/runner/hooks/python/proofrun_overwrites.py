# mypy: ignore-errors
"""Reports the hash of a covered file just before this process overwrites it. `overwrites` reads that.

It prints nothing and never raises. It keeps its own names for the calls that it makes, since tests may
patch them.
"""

import sys
from os import (
    O_APPEND,
    O_CREAT,
    O_RDONLY,
    O_TRUNC,
    O_WRONLY,
    close,
    fsdecode,
    fsencode,
    read,
    stat,
    write,
)
from os import open as open_fd
from stat import S_ISREG

MAX_BYTES = 16 << 20


def start(reports, absolute):
    covered = []
    first_digests = {}  # None for a file that is not reported any more

    def is_covered(path):
        if not covered:
            root, *ignored = fsdecode(contents(reports + "/covered")).split("\0")
            covered[:] = root, {".git", *ignored}
        root, ignored = covered
        names = path[len(root) :].split("/")
        if not path.startswith(root) or "__pycache__" in names:
            return False
        return ignored.isdisjoint("/".join(names[: count + 1]) for count in range(len(names)))

    def note(name):
        path = absolute(name)
        if first_digests.get(path, "") is None or not is_covered(path):
            return
        first, first_digests[path] = first_digests.get(path), None
        data = contents(path)
        from hashlib import sha256

        digest = sha256(data).hexdigest()
        fd = open_fd(reports + "/overwrites", O_WRONLY | O_APPEND | O_CREAT, 0o600)
        try:
            write(fd, fsencode(digest + " " + path + "\0"))
        finally:
            close(fd)
        if first in (None, digest):
            first_digests[path] = digest

    def hear(event, arguments):
        if event != "open" and event != "os.rename":
            return
        try:
            if event == "os.rename":
                note(arguments[1])
            elif arguments[2] & O_TRUNC:
                note(arguments[0])
        except Exception:  # a new file, a descriptor, or a run that is over
            pass

    sys.addaudithook(hear)


def contents(path):
    info = stat(path)
    if not S_ISREG(info.st_mode) or info.st_size > MAX_BYTES:
        raise ValueError(path)
    if not info.st_size:  # closing a lock file would release this process's lock
        return b""
    fd = open_fd(path, O_RDONLY)
    try:
        return read(fd, info.st_size)
    finally:
        close(fd)
