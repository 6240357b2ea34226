"""Lists the programs that walk a tree in search of source files, and pass the other files by."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

PYTHON_FILES, _PYTHON_AND_STUBS, _SCRIPTS = "*.py", "*.*py*", "*.*[jt]s*"


class Walker(NamedTuple):
    seeks: str = ""
    """A pattern for the files that it looks for. It is one pattern, since each must match some file."""
    idle_stat: Literal["none", "lstat", "first"] = "none"
    """Which stat of a file in a folder that it listed is only part of the walk."""
    runs_tests: bool = False
    """Whether tests may run in its process, so that only its first listing of a folder is the walk."""


NO_WALKER = Walker()
_WALKERS = {
    b"ruff": Walker(_PYTHON_AND_STUBS),
    b"mypy": Walker(_PYTHON_AND_STUBS, "first"),
    b"go": Walker("*.go", "lstat"),  # for the files that a cached test read, it uses stat
    b"gofmt": Walker("*.go", "lstat"),
    b"node --test": Walker(_SCRIPTS, "first"),
    b"jest": Walker(_SCRIPTS, "first", runs_tests=True),
    b"vitest": Walker(_SCRIPTS, runs_tests=True),
}
PYTEST_PROBES = (b"/pyvenv.cfg", b"/conda-meta/history")
"""Pytest looks for these below every name that it walks past, and then stats the name once."""


class Program(NamedTuple):
    name: bytes = b""
    walker: Walker = NO_WALKER
    is_python: bool = False


def program_of(path: bytes, argv: Sequence[bytes]) -> Program:
    """Identifies what a process has begun to execute."""
    name = tool = posixpath.basename(path)
    is_python = bool(re.fullmatch(rb"(python|pypy)[\d.]*|py\.?test|mypy", name))
    if name == b"node" and b"--test" in argv:
        tool = b"node --test"
    elif name == b"node" or name.startswith((b"python", b"pypy")):
        script = next((word for word in argv[1:] if not word.startswith(b"-")), b"")
        tool = posixpath.basename(script) if b"node_modules/" in script or b"-m" in argv[1:2] else b""
        tool = tool.removesuffix(b".js").removesuffix(b".mjs")
    return Program(name, _WALKERS.get(tool, NO_WALKER), is_python)


def is_sought(path: bytes, walker: Walker) -> bool:
    return fnmatchcase(posixpath.basename(path), walker.seeks.encode())
