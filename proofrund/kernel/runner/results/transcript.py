"""Collects the runner sessions in a command's output, and marks those that a test itself printed."""

from typing import ClassVar

from proofrund.kernel.runner.results.session import RunnerSession


class Transcript:
    def __init__(self, thorough: bool) -> None:
        self.thorough = thorough
        """True if the runners were asked to name every test."""
        self.sessions: list[RunnerSession] = []

    def begin(self, runner: str, scope: str = "") -> RunnerSession:
        self.sessions.append(RunnerSession(runner, scope))
        return self.sessions[-1]

    def finish(self, session: RunnerSession) -> None:
        """Marks the session as finished, and every session that began after it as nested inside it."""
        session.finished = True
        for later in reversed(self.sessions):
            if later is session:
                break
            later.nested = True


class TextReader:
    """Reads one runner's output."""

    LINES: ClassVar[str]
    """Matches the start of every line that `read` needs. Other lines never reach Python code."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript

    def read(self, line: str) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Called when the output has ended."""
