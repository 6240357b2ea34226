"""Builds the JSON for `status`, `report` and `watch`. The report keeps every field of ProofRun in Go."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

import msgspec

from proofrund.canary.records import CanaryStanding
from proofrund.checks import populations, reasons
from proofrund.checks.overview import Explained, Overview
from proofrund.checks.prompt_segment import segment
from proofrund.checks.status import Status
from proofrund.checks.turn_records import TurnEnded
from proofrund.fix.report import FixStanding
from proofrund.kernel.log.entry import Artifact, Fingerprint
from proofrund.kernel.log.records import Items, Population, TestCounts
from proofrund.kernel.text import printable, storable


class CheckReport(msgspec.Struct, kw_only=True):
    """One check's status and run. The fields about the run are null if there has been none."""

    name: str
    status: Status
    required: bool
    gates: bool
    flaky: bool
    note: str
    command: tuple[str, ...] | None = None
    exit_code: int | None = None
    duration_ms: int | None = None
    started_at: datetime | None = None
    folder: str | None = None
    executable: str | None = None
    tests: TestCounts | None = None
    running_since: datetime | None = None
    canary: CanaryStanding | None = None
    nested_in: str | None = None
    """The folder of the check's config, if the check belongs to a nested project."""
    origin: str | None = None
    """Where the receipt was made, if it is borrowed from another worktree or key."""
    failure: str | None = None
    output: str | None = None
    """The SHA-256 of the stored output, which `proofrun output` prints."""
    artifacts: tuple[Artifact, ...] | None = None
    description: str | None = None
    could_not_tell: str | None = None
    """Why the run neither passed nor failed."""
    population: Population | None = None
    """The counts of the items, if the run is one on the current code."""
    items: Items | None = None
    """The items themselves. Only `report` gives them, since they can be many."""


class Exemption(msgspec.Struct, frozen=True):
    """A comment that exempts its line from a guard."""

    guard: str
    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return printable(f"{self.file}:{self.line}: {self.guard}: {self.reason}")


class Report(msgspec.Struct, kw_only=True):
    schema: str = "proofrun/v2"
    generated_at: datetime
    project: str
    state: Status
    fingerprint: Fingerprint
    log_problem: str | None
    checks: list[CheckReport]
    fix: FixStanding | None = None
    unproven_turn: TurnEnded | None = None
    """An agent's turn that ended on these files without the receipts that it needed."""
    exemptions: list[Exemption] | None = None
    """Only `report` looks for them, and only if guards are declared."""


class Update(msgspec.Struct, kw_only=True):
    """A line of `watch --json`."""

    state: Literal["PASS", "FAIL", "STALE", "NOT RUN", "unknown"]
    summary: str
    project: str
    problem: str | None
    checks: list[CheckReport]
    fix: FixStanding | None = None
    running: list[str] = []
    """The names of what is running. A fix, or the first run of an undeclared check, is not in `checks`."""
    unproven_turn: TurnEnded | None = None
    tree: str | msgspec.UnsetType = msgspec.UNSET
    """The files' digest. Only the live page gets it, while a fix is STALE, so that it hears of each edit."""


def update(overview: Overview, checks: Sequence[Explained]) -> Update:
    return Update(
        state=overview.state.value,
        summary=segment(overview)[2],
        project=storable(overview.project.path),
        problem=overview.log_problem,
        checks=[check_report(explained, overview) for explained in checks],
        fix=overview.fix,
        running=sorted(overview.running),
        unproven_turn=overview.unproven_turn,
    )


def unknown_update(problem: str) -> Update:
    return Update(state="unknown", summary="unknown", project="", problem=problem, checks=[])


def report(overview: Overview, checks: Sequence[Explained], with_items: bool = False) -> Report:
    return Report(
        generated_at=datetime.now(UTC),
        project=storable(overview.project.path),
        state=overview.state,
        fingerprint=overview.fingerprint,
        log_problem=overview.log_problem,
        checks=[check_report(explained, overview, with_items) for explained in checks],
        fix=overview.fix,
        unproven_turn=overview.unproven_turn,
    )


def check_report(explained: Explained, overview: Overview, with_items: bool = False) -> CheckReport:
    name, declared, gates, standing, *_ = explained.check
    notes = overview.log_problem, reasons.cause(explained), *reasons.remarks(explained)
    check = CheckReport(
        name=name,
        status=standing.status,
        required=bool(declared and declared.required),
        gates=gates,
        flaky=standing.flaky,
        note="; ".join(filter(None, notes)),
        canary=explained.check.canary,
        nested_in=explained.check.nested_in,
        origin=standing.origin or None,
        description=(declared and declared.description) or None,
    )
    if with_items:
        check.items = populations.stored_items(overview.project, standing.current_run)
    if since := overview.running.get(name):
        check.running_since = datetime.fromtimestamp(since, UTC)
    if receipt := standing.receipt:
        check.command, check.exit_code, check.folder = receipt.command, receipt.exit_code, receipt.folder
        check.duration_ms, check.started_at = receipt.duration_ms, receipt.started_at
        check.tests, check.failure = receipt.tests, receipt.failure or None
        check.could_not_tell = receipt.could_not_tell
        check.population = receipt.population if standing.current_run else None
        check.output, check.artifacts = receipt.output, receipt.artifacts
        check.executable = receipt.executable.path if receipt.executable else None
    return check
