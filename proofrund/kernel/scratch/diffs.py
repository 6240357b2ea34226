"""Diffs files held in memory, by running git in a temporary repository."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from proofrund.kernel.host import git

# The user's diff settings and attributes would change the output.
_NO_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_DIFF_OPTS": "",
    "XDG_CONFIG_HOME": os.devnull,
}


class Version(NamedTuple):
    kind: bytes
    data: bytes


Files = Mapping[bytes, Version]


def exact_patch(old: Files, new: Files, object_format: str) -> bytes:
    """Returns a binary-safe patch from `old` to `new`.

    The patch names objects by id, so `object_format` must be that of the repository it will be applied to.
    """
    with _comparing(old, new, object_format) as diff:
        return diff("--patch", "--binary", "--full-index")


def text_diffs(old: Files, new: Files) -> dict[bytes, bytes]:
    """Returns the text diff of each file that differs, by path."""
    with _comparing(old, new, "sha1") as diff:
        paths = diff("--name-only", "-z").split(b"\0")[:-1]
        text = re.sub(rb"(?m)^index .*\n", b"", diff("--patch", "--text"))
    sections = re.split(rb"(?m)^(?=diff --git )", text)[1:]
    # A file that becomes a link has two sections under one heading.
    by_file = groupby(sections, lambda section: section.partition(b"\n")[0])
    return {path: b"".join(parts) for path, (_, parts) in zip(paths, by_file, strict=True)}


@contextmanager
def _comparing(old: Files, new: Files, object_format: str) -> Iterator[Callable[..., bytes]]:
    with tempfile.TemporaryDirectory(prefix=b"proofrun-") as folder:
        env = _NO_SETTINGS | {"GIT_DIR": os.fsdecode(folder)}
        git.ask(folder, "init", "--bare", "--template=", f"--object-format={object_format}", env=env)
        stream = _commit(b"old", old) + _commit(b"new", new)
        git.ask(folder, "-c", "core.ignoreCase=false", "fast-import", "--quiet", stdin=stream, env=env)
        yield lambda *options: git.ask(folder, "diff-tree", "-r", *options, "old", "new", "--", env=env)


def _commit(branch: bytes, files: Files) -> bytes:
    parts = [b"commit refs/heads/%b\ncommitter proofrun <> 0 +0000\ndata 0\n" % branch]
    for path, (kind, data) in files.items():
        quoted = b"".join(b"\\%03o" % byte for byte in path)
        parts.append(b'M %b inline "%b"\ndata %d\n%b\n' % (git.MODES[kind], quoted, len(data), data))
    return b"".join(parts)
