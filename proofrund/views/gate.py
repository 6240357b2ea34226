"""The gate's verdict, for people, programs and GitHub Actions."""

from collections.abc import Sequence

import msgspec

from proofrund.core import markdown
from proofrund.core.errors import ProofRunError
from proofrund.core.status import Status
from proofrund.core.text import printable, some_of
from proofrund.core.tree import Difference
from proofrund.service.overview import Explained, Overview
from proofrund.service.worktree import Project
from proofrund.views import reasons
from proofrund.views.errors import failure
from proofrund.views.report import CheckReport, check_report
from proofrund.views.status import painted

_FILES_NAMED = 30
_NOT_STAGED = {
    "added": "not added",
    "changed": "has unstaged changes",
    "removed": "its removal is not staged",
}


class GateCheck(msgspec.Struct):
    name: str
    origin: str
    status: Status
    gates: bool
    note: str
    run: CheckReport | None = None


class GateReport(msgspec.Struct):
    verdict: Status
    checks: list[GateCheck]
    skipped: dict[str, str]
    uncovered: list[str]
    """Changed files that no check's inputs cover."""
    error: str | None = None
    """Why the gate could not be applied."""

    @classmethod
    def of_error(cls, error: ProofRunError | OSError) -> "GateReport":
        return cls(Status.FAIL, [], {}, [], failure(error))


def gate_check(name: str, origin: str, explained: Explained, found: Overview) -> GateCheck:
    status, receipt, stale, _ = explained.check.standing
    run = check_report(explained, found)
    notes = reasons.result(receipt) if receipt and not stale else "", reasons.tally(explained), run.note
    return GateCheck(name, origin, status, explained.check.gates, "; ".join(filter(None, notes)), run)


def project_heading(top: Project, project: Project) -> str:
    """Before the runs of another project than the one that was asked about."""
    return "" if project.folder == top.folder else f"\nIn {printable(project.name or '.')}/\n"


def gate_text(report: GateReport, colour: bool) -> str:
    rows = [(c.name, painted(c.status, colour, 7), _origin(c), c.note) for c in report.checks]
    rows += [(name, "skipped", "", why) for name, why in report.skipped.items()]
    width = max([20, *(len(printable(name)) for name, *_ in rows)])
    lines = [""]
    for name, status, *notes in rows:
        remarks = "".join(f" ({printable(note)})" for note in notes if note)
        lines.append(f"{printable(name):<{width}} {status}{remarks}".rstrip())
    if report.uncovered:
        lines.append(
            f"No check's inputs cover these changed files: {printable(some_of(report.uncovered, limit=50))}"
        )
    nothing = (
        "" if report.checks else " (there is nothing to check; `proofrun init` or --verifier gives it some)"
    )
    return "\n".join([*lines, f"gate: {painted(report.verdict, colour)}{nothing}", ""])


def staged_advice(unstaged: Sequence[Difference]) -> str:
    """For when what is about to be committed is not PASS."""
    if not unstaged:
        return "Next: proofrun gate\n"
    lines = ["What is staged differs from the worktree:"]
    lines += [f"  {printable(path)} ({_NOT_STAGED[kind]})" for kind, path in unstaged[:_FILES_NAMED]]
    if len(unstaged) > _FILES_NAMED:
        lines.append(f"  and {len(unstaged) - _FILES_NAMED} more")
    return "\n".join([*lines, "Stage them, or test exactly what is staged: proofrun run-all --staged", ""])


def annotations(report: GateReport) -> str:
    lines = [
        f"::{'error' if check.gates else 'warning'} title={_as_property(f'{check.name} is {check.status}')}"
        f"::{_as_message('; '.join(filter(None, (_origin(check), check.note))) or check.status)}"
        for check in report.checks
        if check.status is not Status.PASS
    ]
    lines += [
        f"::warning file={_as_property(path)}::No check's inputs cover this file."
        for path in report.uncovered[:10]
    ]
    if not report.checks:
        problem = _as_message(report.error or "There is nothing to check.")
        lines.append(f"::error title=ProofRun::{problem}")
    return "".join(line + "\n" for line in lines)


def _as_message(text: str) -> str:
    return printable(text).replace("%", "%25")


def _as_property(text: str) -> str:
    return _as_message(text).replace(":", "%3A").replace(",", "%2C")


def summary(report: GateReport) -> str:
    rows = [(check.name, check.status.value, _origin(check), check.note) for check in report.checks]
    rows += [(name, "skipped", "", why) for name, why in report.skipped.items()]
    blocks = [
        f"## ProofRun gate: {report.verdict}",
        markdown.table(("Check", "Status", "", "Note"), ([*map(markdown.text, row)] for row in rows)),
    ]
    if report.uncovered:
        blocks.append(
            f"No check's inputs cover: {some_of([*map(markdown.text, report.uncovered)], limit=50)}"
        )
    if report.error:
        blocks.append(markdown.text(report.error))
    return "\n\n".join(blocks) + "\n"


def _origin(check: GateCheck) -> str:
    if check.origin in ("config", "detected", "--verifier", "--must-contain"):
        return "" if check.gates else "not required"
    return check.origin if check.origin == "as it stood" else f"as {check.origin} declares it"
