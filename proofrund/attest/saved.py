"""Reads files of attestations. One that is saved in the worktree changes the tree that it describes."""

from hashlib import sha256
from typing import NamedTuple

from proofrund.attest import dsse
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import FILE, Lookup, Node
from proofrund.kernel.host.files import contents
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.text import printable


class Named(NamedTuple):
    typed: bytes
    path: bytes
    """Where this process finds it."""


def read(file: bytes, path: bytes | None = None) -> bytes:
    """Reads `file`, which is at `path` if that is given."""
    try:
        with open(path or file, "rb") as stream:
            return stream.read(dsse.MAX_BYTES + 1)
    except OSError as error:
        raise ProofRunError(f"cannot read {printable(file)}: {error.strerror}") from None


def path_in(root: bytes, file: bytes) -> bytes | None:
    """Returns the file's path relative to `root`, or None if it is outside."""
    real = real_path(file)
    return real.removeprefix(root + b"/") if real.startswith(root + b"/") else None


def covered_lines(root: bytes, tree: Node, path: bytes) -> list[bytes]:
    """Returns the lines of a plain file, or [] if the file is not in `tree` or has changed since."""
    leaf = Lookup(tree).leaf(path) or b""
    data = contents(root + b"/" + path) if leaf[:1] == FILE else None
    return dsse.lines_of(data) if data and sha256(data).digest() == leaf[1:] else []
