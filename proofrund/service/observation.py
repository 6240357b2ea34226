"""Running a command once, and taking down all that can be seen of it."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.core.capture import Capture
from proofrund.core.entry import Artifact, Failure
from proofrund.core.redaction import Redactor
from proofrund.core.results import TestResults
from proofrund.core.text import storable
from proofrund.service.ledger import Ledger
from proofrund.system.artifacts import ArtifactFinder
from proofrund.system.process import Caller, execute
from proofrund.system.results import ResultReader


class Observed(NamedTuple):
    started_at: datetime
    duration_ms: int
    exit_code: int
    failure: Failure | None
    output: bytes
    """Capped and redacted."""
    tests: TestResults | None
    artifacts: dict[Artifact, bytes]

    def keep_in(self, ledger: Ledger) -> None:
        for data in (self.output, *self.artifacts.values()):
            ledger.keep_output(data)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and self.failure is None

    @property
    def output_digest(self) -> str:
        return sha256(self.output).hexdigest()


def observe(
    argv: Sequence[str],
    folder: bytes,
    env: Mapping[str, str],
    timeout: float | None,
    caller: Caller,
    reader: ResultReader,
    finder: ArtifactFinder,
) -> Observed:
    capture, started_at = Capture(), datetime.now(UTC)

    def take(chunk: bytes, stream: int) -> None:
        capture.add(chunk)
        reader.feed(chunk, stream)

    exit_code, duration_ms, stopped = execute(argv, folder, env, timeout, caller, take)
    redactor = Redactor({**caller.env, **env})
    if tests := reader.results():  # a parametrised test's name can hold a secret
        named = {kind: _redacted(getattr(tests, kind), redactor) for kind in ("passed", "failed", "skipped")}
        tests = replace(tests, **named)
    failure = stopped or (_hidden_failure(tests) if tests and exit_code == 0 else None)
    artifacts = {}
    for path, data in finder.written().items():
        kept = data if b"\0" in data else redactor.output(data)  # redaction would wreck an image or archive
        artifacts[Artifact(storable(path), sha256(kept).hexdigest(), len(kept))] = kept
    return Observed(started_at, duration_ms, exit_code, failure, capture.stored(redactor), tests, artifacts)


def _redacted(names: tuple[str, ...], redactor: Redactor) -> tuple[str, ...]:
    together = "\n".join(names).encode(errors="replace")
    return names if redactor.output(together) == together else redactor.argv(names)


def _hidden_failure(tests: TestResults) -> Failure | None:
    """Exit 0 can come from `| tee`, `--collect-only` or `os._exit(0)`."""
    if tests.failed_count or tests.unloadable:
        return "tests failed"
    if not tests.executed:
        return "no tests ran"
    return "tests cut short" if tests.cut_short else None
