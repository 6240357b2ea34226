"""Describes what an evidence package holds, and where."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import msgspec

from proofrund.fix.records import REPRO, FixRun, Stage
from proofrund.kernel.runner.command import Command

SCHEMA = "proofrun/package/v1"
MANIFEST, REPORT, READABLE_REPORT = "manifest.json", "report.json", "report.md"
PATCH, DIFF = "fix.patch", "fix.diff"
_LONGEST_NAME = 100


class _Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Kept(_Part, frozen=True):
    """An output or an artifact."""

    name: str
    sha256: str
    file: str | None
    """Its path in the package; None if it was no longer stored at the time of export."""


class PackagedRun(_Part, frozen=True):
    stage: Stage
    command: int
    argv: tuple[str, ...]
    folder: str
    exit_code: int
    duration_ms: int
    failure: str | None
    output: Kept
    artifacts: tuple[Kept, ...]


class PackagedChange(_Part, frozen=True):
    path: str
    kind: Literal["added", "changed", "removed"]
    file_class: Literal["source", "test"] = msgspec.field(name="class")


class Manifest(_Part, frozen=True, kw_only=True):
    schema: str = SCHEMA
    fix: str
    verdict: str
    unfixed_tree: str
    checked_tree: str | None
    """The tree that results from applying the patch; None before any `fix check`."""
    runs: list[PackagedRun]
    changes: list[PackagedChange]
    risks: list[str]
    extra: list[str]
    """Files that the exporter added. They are signed, but are not evidence."""

    def kept(self) -> Iterator[Kept]:
        for run in self.runs:
            yield from (run.output, *run.artifacts)


def packaged_runs(
    commands: Sequence[Command], runs: Sequence[FixRun], is_stored: Callable[[str], bool]
) -> list[PackagedRun]:
    """Describes each run, and assigns its output and artifacts their paths in the package."""

    def kept(name: str, digest: str, file: str) -> Kept:
        return Kept(name, digest, file if is_stored(digest) else None)

    packaged = []
    for number, run in enumerate(runs, 1):
        command = commands[run.command]
        name = "repro" if run.command == REPRO else f"suite-{run.command}"
        place = f"runs/{number:02}-{run.stage.replace(' ', '-')}-{name}"
        packaged.append(
            PackagedRun(
                run.stage,
                run.command,
                command.argv,
                command.folder,
                run.exit_code,
                run.duration_ms,
                run.failure,
                kept("output", run.output, f"{place}/output.txt"),
                tuple(
                    kept(artifact.path, artifact.digest, f"{place}/{index}-{_portable(artifact.path)}")
                    for index, artifact in enumerate(run.artifacts, 1)
                ),
            )
        )
    return packaged


def _portable(path: str) -> str:
    """Returns a file name that any file system accepts. The manifest has the real path."""
    return re.sub(r"[^A-Za-z0-9._-]", "_", path.rpartition("/")[2])[-_LONGEST_NAME:].rstrip(".")
