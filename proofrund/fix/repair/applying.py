"""Changes files in the user's worktree, all or nothing."""

import os
import stat
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EXECUTABLE, FILE, SYMLINK
from proofrund.kernel.host import signals
from proofrund.kernel.text import printable

NewFile = tuple[bytes, bytes]
"""A file's kind and its bytes."""


def apply(root: bytes, old: list[bytes], new: Mapping[bytes, NewFile]) -> None:
    """Removes the `old` files and puts the `new` ones in place. On an error, every step is undone."""
    # The temporary folder is in the worktree, so that every move is a rename. Its .gitignore hides it.
    with (
        signals.uninterrupted(),
        tempfile.TemporaryDirectory(dir=root, prefix=b".proofrun-") as folder,
        ExitStack() as undo,
    ):
        _write(folder + b"/.gitignore", (FILE, b"*\n"), like=b"")
        for number, (path, file) in enumerate(new.items()):
            _write(b"%b/new%d" % (folder, number), file, like=os.path.join(root, path))
        for number, path in enumerate(old):
            _move(os.path.join(root, path), b"%b/old%d" % (folder, number), undo)
        for path in set(old) - new.keys():
            _remove_empty_folders(root, os.path.dirname(path), undo)
        for number, path in enumerate(new):
            _make_folders(root, os.path.dirname(path), undo)
            if os.path.lexists(place := os.path.join(root, path)):
                raise ProofRunError(
                    f"{printable(path)} is in the way, though git ignores it; nothing was changed"
                )
            _move(b"%b/new%d" % (folder, number), place, undo)
        undo.pop_all()


def _write(path: bytes, file: NewFile, like: bytes) -> None:
    """Creates a file. It gets the permissions of `like`, if that exists and has the same executable bit."""
    kind, data = file
    if kind == SYMLINK:
        os.symlink(data, path)
        return
    is_executable = kind == EXECUTABLE
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o777 if is_executable else 0o666), "wb") as written:
        written.write(data)
    if os.path.isfile(like):
        mode = os.stat(like).st_mode
        if bool(mode & stat.S_IXUSR) == is_executable:
            os.chmod(path, mode & 0o777)


def _move(source: bytes, destination: bytes, undo: ExitStack) -> None:
    os.rename(source, destination)
    undo.callback(os.rename, destination, source)


def _remove_empty_folders(root: bytes, folder: bytes, undo: ExitStack) -> None:
    with suppress(OSError):
        while folder:
            place = os.path.join(root, folder)
            os.rmdir(place)
            undo.callback(os.mkdir, place)
            folder = os.path.dirname(folder)


def _make_folders(root: bytes, folder: bytes, undo: ExitStack) -> None:
    if folder:
        _make_folders(root, os.path.dirname(folder), undo)
        if os.path.islink(place := os.path.join(root, folder)) or not os.path.isdir(place):
            os.mkdir(place)  # fails on a link, which would lead the write elsewhere
            undo.callback(os.rmdir, place)
