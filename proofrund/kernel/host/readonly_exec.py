"""Starts a command that cannot write to some folders: `readonly_exec.py FOLDER... -- COMMAND...`.

It is the fallback on Linux without bubblewrap, and guards against accidents rather than attacks. It tries a
read-only mount in a new namespace, and then Landlock. If Linux offers neither, the command does not run.
"""

import ctypes
import os
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_NEW_USER_AND_MOUNT_SPACES, _BIND_RECURSIVELY = 0x1002_0000, 0x5000
_MOUNT_SETATTR, _HERE, _RECURSIVELY, _READ_ONLY = 442, -100, 0x8000, struct.pack("4Q", 1, 0, 0, 0)
_NEW_RULESET, _ADD_RULE, _RESTRICT_SELF, _NO_NEW_PRIVILEGES = 444, 445, 446, 38
_FILE_WRITES, _FOLDER_WRITES = 0x4002, 0x3FF0
"""Landlock's rights to write and truncate; and to remove, make and move entries. Linux 6.2 has them all."""


def _libc(function: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if (result := getattr(ctypes.CDLL(None), function)(*words)) < 0:
        raise OSError(function)
    return int(result)


def _mount_read_only(folders: list[Path]) -> None:
    user, group = os.getuid(), os.getgid()
    _libc("unshare", _NEW_USER_AND_MOUNT_SPACES)
    for name, text in (
        ("setgroups", "deny"),
        ("uid_map", f"{user} {user} 1"),
        ("gid_map", f"{group} {group} 1"),
    ):
        Path("/proc/self", name).write_text(text)
    for folder in map(bytes, folders):
        _libc("mount", folder, folder, None, _BIND_RECURSIVELY, None)
        _libc("syscall", _MOUNT_SETATTR, _HERE, folder, _RECURSIVELY, _READ_ONLY, len(_READ_ONLY))


def _can_mount(folders: list[Path]) -> bool:
    """True if read-only mounts work. It tries in a child, because a process cannot leave a new namespace."""
    if not (child := os.fork()):
        with suppress(OSError):
            _mount_read_only(folders)
            os._exit(0)
        os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def landlock(folders: list[Path]) -> None:
    """Forbids writes to the folders by allowing them everywhere else, since Landlock can only allow.

    As a side effect, nothing new can be created directly in any ancestor of the folders.
    """
    if sys.platform != "linux":
        raise OSError("only Linux has Landlock")
    ruleset = _libc("syscall", _NEW_RULESET, struct.pack("Q", _FILE_WRITES | _FOLDER_WRITES), 8, 0)
    for path in _all_but(folders, Path("/")):
        with suppress(OSError):
            rights = _FILE_WRITES | (_FOLDER_WRITES if path.is_dir() else 0)
            fd = os.open(path, os.O_PATH)
            _libc("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, fd), 0)
            os.close(fd)
    _libc("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _libc("syscall", _RESTRICT_SELF, ruleset, 0)


def _all_but(folders: list[Path], path: Path) -> Iterator[Path]:
    """Yields the largest subtrees of `path` that contain none of the folders."""
    if path in folders or path.is_symlink():
        return
    if not any(folder.is_relative_to(path) for folder in folders):
        yield path
        return
    for entry in path.iterdir():
        yield from _all_but(folders, entry)


def prefix_for(folders: list[str]) -> list[str] | None:
    """Returns the words to put before a command, or None if the folders cannot be protected here."""
    import subprocess  # not needed when this file runs as a program

    words = [sys.executable, "-I", "-S", __file__, *folders, "--"]
    if sys.platform != "linux":
        return None
    return None if subprocess.run([*words, "/bin/sh", "-c", ":"], capture_output=True).returncode else words


def main() -> None:
    split = sys.argv.index("--")
    folders, command = [Path(name).resolve() for name in sys.argv[1:split]], sys.argv[split + 1 :]
    if _can_mount(folders):
        _mount_read_only(folders)
    else:
        landlock(folders)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
