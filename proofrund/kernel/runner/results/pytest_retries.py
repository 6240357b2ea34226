"""Drops the failures that a later call of pytest in the same command retried."""

import os
from contextlib import suppress

import msgspec

from proofrund.kernel.runner.results.session import UNDECODABLE, RunnerSession


def forget_mended_failures(sessions: list[RunnerSession], folder: str, root: str, since_ns: int) -> None:
    """Removes from earlier pytest sessions the failed tests that a later session ran again.

    A retry's output seldom names what passed, but pytest's cache says what still fails.
    """
    own = [session for session in sessions if session.runner == "pytest"]
    if not any(session.named("failed") for session in own[:-1]):
        return
    still_failing = _last_failed(folder, root, since_ns)
    for at, session in enumerate(own[:-1]):
        failed, later = session.named("failed"), own[at + 1 :]
        if still_failing is not None:
            now_passing = [name for name in failed if _last_part(name) not in still_failing]
            if len(now_passing) <= sum(retry.counts["passed"] for retry in later):
                session.forget(now_passing)
        session.forget(name for retry in later for name in retry.named("failed"))


def _last_part(name: str) -> str:
    """Returns a test id without its file path.

    Printed paths are relative to the current folder, and cached ones to pytest's root.
    """
    return name.partition("::")[2]


def _last_failed(folder: str, root: str, since_ns: int) -> set[str] | None:
    """Returns the failing tests in pytest's cache, or None if this run did not write the cache."""
    for top in (folder, root):
        path = os.path.join(top, ".pytest_cache/v/cache/lastfailed")
        with suppress(OSError, *UNDECODABLE):
            if os.path.isfile(path) and os.stat(path).st_mtime_ns >= since_ns:
                with open(path, "rb") as file:
                    return set(map(_last_part, msgspec.json.decode(file.read(), type=dict[str, bool])))
    return None
