"""Writes broken files into a scratch copy. They bypass the archive, so it never stores one."""

import glob
import os
import stat
from collections.abc import Sequence

from proofrund.canary.datasets.database import LOG_SUFFIX, is_database
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.scratch.disk import create, is_within, remove
from proofrund.kernel.scratch.resettable_copy import dependencies_of
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project


def write_broken(root: bytes, file: bytes, content: bytes) -> None:
    place = os.path.realpath(os.path.join(root, file))
    if not is_within(place, os.path.realpath(root)):
        raise ProofRunError(f"{printable(file)} leads out of the worktree, so it cannot be broken in a copy")
    mode = stat.S_IMODE(os.stat(place).st_mode) if os.path.exists(place) else 0o666
    os.makedirs(os.path.dirname(place), exist_ok=True)
    remove(place)
    if is_database(content):
        remove(place + LOG_SUFFIX)  # DuckDB would replay the old write-ahead log over the new file
    create(place, content, mode)


def with_dependencies(project: Project, tree: Node, files: Sequence[bytes]) -> Project:
    """Returns a project whose scratch copies also hold those of `files` that git ignores."""
    patterns = list(dependencies_of(project))
    for file in (*files, *(file + LOG_SUFFIX for file in files)):
        if Lookup(tree).leaf(file):
            continue
        parts = file.split(b"/")
        for folder in (b"/".join(parts[:depth]) for depth in range(1, len(parts))):
            # A whole-folder dependency is overlaid, which would hide files written into it.
            if Patterns(tuple(patterns)).match(folder + b"/"):
                patterns += [f"!{_exact_pattern(folder)}/", f"{_exact_pattern(folder)}/*"]
        patterns.append(_exact_pattern(file))
    return Project(project.worktree, b"", Config(ignore=project.ignore, dependencies=tuple(patterns)))


def _exact_pattern(path: bytes) -> str:
    """Returns a pattern that matches only this path."""
    return "/" + glob.escape(os.fsdecode(path))
