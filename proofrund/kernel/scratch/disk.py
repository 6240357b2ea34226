"""Creates and removes files in folders where commands may have left anything. No write follows a symlink."""

import os
import stat
import time

from proofrund.kernel.host.files import MISSING

FOLDER_MODE = 0o755


def remove(path: bytes) -> None:
    try:
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
    except MISSING:
        return
    os.chmod(path, stat.S_IRWXU)
    for name in os.listdir(path):
        remove(path + b"/" + name)
    os.rmdir(path)


def ensure_folder(path: bytes) -> None:
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        mode = 0
    if not stat.S_ISDIR(mode):
        remove(path)
        os.mkdir(path)
    if mode != stat.S_IFDIR | FOLDER_MODE:
        os.chmod(path, FOLDER_MODE)


def empty_folder(path: bytes) -> None:
    ensure_folder(path)
    for name in os.listdir(path):
        remove(path + b"/" + name)


def create(path: bytes, data: bytes, mode: int = 0o666) -> os.stat_result:
    """Creates a file and returns its `stat`. It never overwrites: an old file may link to the user's."""
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        left = memoryview(data)
        while left:
            left = left[os.write(fd, left) :]
        return os.fstat(fd)
    finally:
        os.close(fd)


def await_next_tick(probe: bytes) -> None:
    """Waits until a write would get a later ctime than all earlier writes, so that stamps can be trusted."""
    os.utime(probe)
    last = os.stat(probe).st_ctime_ns
    while True:
        os.utime(probe)
        if os.stat(probe).st_ctime_ns != last:
            return
        time.sleep(0.001)


def is_within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder + b"/")


def link_text(root: bytes, path: bytes, text: bytes) -> bytes:
    """Returns the target that the symlink at `path` needs in a copy.

    A link into the worktree must point into the copy, and a link to elsewhere must still reach its target.
    """
    folder = os.path.dirname(path)
    if not os.path.isabs(text) and not is_within(os.path.normpath(os.path.join(folder, text)), b".."):
        return text
    start = os.path.join(root, folder)
    target = os.path.normpath(os.path.join(start, text))
    for candidate in (target, os.path.realpath(target)):
        if is_within(candidate, root):
            return os.path.relpath(candidate, start)
    return text if os.path.isabs(text) else target
