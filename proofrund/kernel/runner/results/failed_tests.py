"""Lists a run's failed tests, each with the file and line that its runner reported."""

import os
from collections.abc import Sequence

from proofrund.kernel.host.descendants import SeenProcess
from proofrund.kernel.log.records import FailedTest
from proofrund.kernel.runner.results.session import RunnerSession, stable

MAX_FAILED_TESTS = 1000
_PROGRAMS = {"go": b"go", "cargo": b"cargo", "nextest": b"cargo-nextest"}
"""The runners that have no hook, and yet can select tests."""


def failed_tests(
    sessions: Sequence[RunnerSession], folder: str, processes: Sequence[SeenProcess], roots: Sequence[str]
) -> list[FailedTest]:
    """`folder` is where the command ran, and `roots` are the spellings of the worktree's root."""
    found: dict[str, FailedTest] = {}
    for session in sessions:
        runner = session.runner if session.is_hooked or session.runner in _PROGRAMS else ""
        for name in session.named("failed")[:MAX_FAILED_TESTS]:
            file, line = session.places.get(name, ("", 0))
            path = stable(_path(file, session, folder, processes), roots)
            test_id = stable(session.id_of(name), roots)
            own_name = stable(session.own_names.get(name, name), roots)
            found.setdefault(test_id, FailedTest(test_id, path, line, runner, own_name))
        for name in session.unloadable[:MAX_FAILED_TESTS]:
            found.setdefault(stable(name, roots), FailedTest(stable(name, roots)))
    return list(found.values())[:MAX_FAILED_TESTS]


def _path(file: str, session: RunnerSession, folder: str, processes: Sequence[SeenProcess]) -> str:
    """Returns the file's whole path, or `file` as the runner gave it if it cannot be found."""
    if not file or os.path.isabs(file):
        return file
    # A script may have changed folder before it started the runner.
    program = _PROGRAMS.get(session.runner)
    seen = [each.cwd for each in processes if each.argv and os.path.basename(each.argv[0]) == program]
    folders = list(dict.fromkeys([*map(os.fsdecode, seen), folder]))
    if session.runner == "go":  # Go gives the bare name, and the import path ends in the file's folder
        parts = session.scope.split("/")
        folders = [os.path.join(each, *parts[at:]) for at in range(len(parts) + 1) for each in folders]
    paths = (os.path.normpath(os.path.join(each, file)) for each in folders)
    return next(filter(os.path.isfile, paths), file)
