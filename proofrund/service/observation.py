"""Running a command once, and taking down all that can be seen of it."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from proofrund.core.capture import Capture
from proofrund.core.entry import Artifact, Failure
from proofrund.core.records import Executable
from proofrund.core.redaction import Redactor
from proofrund.core.results import TestResults
from proofrund.core.text import storable
from proofrund.service.ledger import Ledger
from proofrund.system.artifacts import ArtifactFinder
from proofrund.system.process import Caller, execute, resolve
from proofrund.system.results import ResultReader


class Recipe(NamedTuple):
    """What is run, and which of the files that it writes are read afterwards."""

    argv: tuple[str, ...]
    folder: bytes
    """From the worktree's root."""
    env: dict[str, str]
    timeout: float | None
    junit: tuple[str, ...] = ()
    artifacts: tuple[str, ...] = ()

    def with_env(self, more: Mapping[str, str]) -> "Recipe":
        return self._replace(env={**self.env, **more})

    def executable(self, root: bytes) -> Executable | None:
        return resolve(self.argv[0], os.path.join(root, self.folder), self.env.get("PATH", os.defpath))


class Site(Protocol):
    """Where it is run: a scratch copy, or `InPlace`."""

    path: bytes
    seen_root: bytes
    """What commands take `path` to be."""

    def launch(
        self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]
    ) -> tuple[Sequence[str], bytes, Mapping[str, str]]:
        """The argv, working folder and environment to execute."""


class InPlace:
    """The worktree itself."""

    def __init__(self, root: bytes) -> None:
        self.path = self.seen_root = root

    def launch(
        self, argv: Sequence[str], folder: bytes, env: Mapping[str, str]
    ) -> tuple[Sequence[str], bytes, Mapping[str, str]]:
        return argv, os.path.join(self.path, folder), env


class Observed(NamedTuple):
    started_at: datetime
    duration_ms: int
    exit_code: int
    failure: Failure | None
    output: bytes
    """Capped and redacted."""
    tests: TestResults | None
    artifacts: dict[Artifact, bytes]
    results_problem: str | None = None
    """Why the test results could not be read. Such a run has failed, so it replaces any earlier PASS."""

    def keep_in(self, ledger: Ledger) -> None:
        for data in (self.output, *self.artifacts.values()):
            ledger.keep_output(data)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and self.failure is None

    @property
    def output_digest(self) -> str:
        return sha256(self.output).hexdigest()


def observe(recipe: Recipe, site: Site, caller: Caller, exchange: bytes | None = None) -> Observed:
    """Given an `exchange` folder, the test runners are made to name every test there."""
    folder = os.path.join(site.path, recipe.folder)
    reader = ResultReader(recipe.argv, folder, site.seen_root, recipe.env, recipe.junit, exchange)
    finder = ArtifactFinder(folder, site.path, recipe.artifacts)
    argv, cwd, env = site.launch(recipe.argv, recipe.folder, reader.env)
    capture, started_at = Capture(), datetime.now(UTC)

    def take(chunk: bytes, stream: int) -> None:
        capture.add(chunk)
        reader.feed(chunk, stream)

    exit_code, duration_ms, stopped = execute(argv, cwd, env, recipe.timeout, caller, take)
    redactor = Redactor({**caller.env, **env}, recipe.argv)
    if tests := reader.results(exit_code):  # a parametrised test's name can hold a secret
        named = {kind: _redacted(getattr(tests, kind), redactor) for kind in ("passed", "failed", "skipped")}
        tests = replace(tests, **named)
    failure = stopped or (tests.hidden_failure if tests and exit_code == 0 else None)
    artifacts = _artifacts(finder, redactor)
    problem = redactor.argv([str(reader.refusal)])[0] if reader.refusal else None
    output = capture.stored(redactor)
    return Observed(started_at, duration_ms, exit_code, failure, output, tests, artifacts, problem)


def _artifacts(finder: ArtifactFinder, redactor: Redactor) -> dict[Artifact, bytes]:
    artifacts = {}
    for path, data in finder.written().items():
        kept = data if b"\0" in data else redactor.output(data)  # redaction would wreck an image or archive
        artifacts[Artifact(storable(path), sha256(kept).hexdigest(), len(kept))] = kept
    return artifacts


def _redacted(names: tuple[str, ...], redactor: Redactor) -> tuple[str, ...]:
    together = "\n".join(names).encode(errors="replace")
    return names if redactor.output(together) == together else redactor.argv(names)
