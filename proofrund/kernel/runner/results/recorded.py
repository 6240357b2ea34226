"""Reads the sessions that the hooks recorded in a run's folder for reports."""

import os

import msgspec

from proofrund.kernel.host.files.whole import open_regular
from proofrund.kernel.runner.results.session import UNDECODABLE, Outcome, RunnerSession

HOOKED_RUNNERS = ("pytest", "unittest", "jest", "vitest", "node:test")
_MAX_BYTES = 256 << 20


class SessionRecord(msgspec.Struct):
    runner: str
    tests: list[tuple[str, Outcome]] = []
    unloadable: list[str] = []
    places: dict[str, tuple[str, int]] = {}
    unnamed_failed: int = 0
    starting: bool = False
    """The runner was still loading its configuration or its tests."""
    discarded: bool = False
    """It turned out to be no session, as with `pytest --help`."""
    finished: bool = False
    retry: bool = False
    retry_key: str | None = None
    obstacle: str | None = None
    """What kept the runner from reaching its assertions."""


class Recorded:
    def __init__(self, reports: str, exit_code: int) -> None:
        names = sorted(os.listdir(reports))  # a session's name begins with its time
        records = [_read(os.path.join(reports, name)) for name in names if name.endswith(".session")]
        # A runner that could not start has said why, unless the command hid its exit code.
        kept = [each for each in records if not (each.discarded or (each.starting and exit_code))]
        self.sessions = [_session(record) for record in kept]
        """Those that no test started, in order."""
        self.obstacle = next((record.obstacle for record in kept if record.obstacle), None)
        self.reported = {record.runner for record in kept} | _marked(names, ".nested")
        """The runners that a hook reported, even if only from inside a test."""
        self.unreached = _marked(names, ".unreached")
        """The runners that a hook saw, but could not follow."""
        self.absent = _marked(names, ".absent")
        """The runners that `python -m` did not find."""


def _marked(names: list[str], suffix: str) -> set[str]:
    return {name.removesuffix(suffix) for name in names if name.endswith(suffix)}


def _read(path: str) -> SessionRecord:
    try:
        if file := open_regular(os.fsencode(path)):
            with file:
                return msgspec.json.decode(file.read(_MAX_BYTES), type=SessionRecord)
    except UNDECODABLE:
        pass
    return SessionRecord("unknown")  # killed while writing, so unfinished


def _session(record: SessionRecord) -> RunnerSession:
    session = RunnerSession(record.runner)
    session.tests, session.unloadable, session.finished = record.tests, record.unloadable, record.finished
    session.retry, session.retry_key = record.retry, record.retry_key
    session.places, session.is_hooked = record.places, True
    session.counts["failed"] = len(session.named("failed")) + record.unnamed_failed
    return session
