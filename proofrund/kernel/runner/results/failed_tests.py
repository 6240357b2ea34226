"""Lists a run's failed tests, each with the file and line that its runner reported."""

import os
from collections.abc import Sequence

from proofrund.kernel.log.records import FailedTest
from proofrund.kernel.runner.results.session import RunnerSession, stable

MAX_FAILED_TESTS = 1000
_SELECTABLE_WITHOUT_HOOK = ("go", "cargo", "nextest")


def failed_tests(sessions: Sequence[RunnerSession], folder: str, roots: Sequence[str]) -> list[FailedTest]:
    """`folder` is where the command ran, and `roots` are the spellings of the worktree's root."""
    found: dict[str, FailedTest] = {}
    for session in sessions:
        runner = session.runner if session.is_hooked or session.runner in _SELECTABLE_WITHOUT_HOOK else ""
        for name in session.named("failed")[:MAX_FAILED_TESTS]:
            file, line = session.places.get(name, ("", 0))
            path, test_id = stable(_path(file, session, folder), roots), stable(session.id_of(name), roots)
            own_name = stable(session.own_names.get(name, name), roots)
            found.setdefault(test_id, FailedTest(test_id, path, line, runner, own_name))
        for name in session.unloadable[:MAX_FAILED_TESTS]:
            found.setdefault(stable(name, roots), FailedTest(stable(name, roots)))
    return list(found.values())[:MAX_FAILED_TESTS]


def _path(file: str, session: RunnerSession, folder: str) -> str:
    """Returns the file's whole path, or `file` as the runner gave it if it cannot be found."""
    if not file:
        return ""
    folders = [folder]
    if session.runner == "go":  # Go gives the bare name, and the import path ends in the file's folder
        parts = session.scope.split("/")
        folders = [os.path.join(folder, *parts[at:]) for at in range(len(parts) + 1)]
    paths = (os.path.normpath(os.path.join(each, file)) for each in folders)
    return next(filter(os.path.isfile, paths), file)
