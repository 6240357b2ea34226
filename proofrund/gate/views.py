"""Formats the gate's result as text, as JSON and for GitHub Actions."""

import msgspec

from proofrund.checks import reasons
from proofrund.checks.closing_table import Row, failure_details, table
from proofrund.checks.json_report import CheckReport, check_report
from proofrund.checks.overview import Explained, Overview
from proofrund.checks.status import Status
from proofrund.checks.status_text import coloured
from proofrund.gate.lost_tests import LostTests
from proofrund.gate.proofs import SignedRun
from proofrund.guards.records import Hit
from proofrund.kernel import markdown
from proofrund.kernel.errors import ProofRunError, failure
from proofrund.kernel.log.keys import PublicKey
from proofrund.kernel.text import printable, some_of

GONE = "its folder is gone; to remove a project, remove its config in an earlier change"
_FILES_NAMED = 30
_PRESENT_ORIGINS = ("config", "detected", "--verifier", "--must-contain")


class GateCheck(msgspec.Struct):
    name: str
    origin: str
    status: Status
    gates: bool
    note: str
    run: CheckReport | None = None
    proved_by: str | None = None
    """The key whose run elsewhere stands in for a run here."""
    details: list[str] = []
    """For people, on a failed run: each failing test with its file and line, and how to see the output."""
    lines: list[Hit] = []
    """For a guard: the new lines that it flags, and those that a comment exempts."""


class GateReport(msgspec.Struct):
    verdict: Status
    checks: list[GateCheck]
    skipped: dict[str, str]
    uncovered: list[str]
    """Changed files that no check's inputs cover."""
    error: str | None = None
    """Why the gate could not be applied."""
    lost_tests: list[LostTests] = []
    """Tests that ran on the base commit, and are now skipped or gone."""
    tests_not_compared: list[str] = []
    """The checks for which it is not known which tests ran on the base commit."""

    @classmethod
    def of_error(cls, error: ProofRunError | OSError) -> "GateReport":
        return cls(Status.FAIL, [], {}, [], failure(error))


def gate_check(name: str, origin: str, explained: Explained, found: Overview, cwd: bytes) -> GateCheck:
    status, receipt, stale, *_ = explained.check.standing
    run = check_report(explained, found)
    notes = reasons.result(receipt) if receipt and not stale else "", reasons.tally(explained), run.note
    note = "; ".join(filter(None, notes))
    # `output` finds a run by the present config, so not that of an earlier form.
    details = failure_details(found.project, explained, cwd, has_output=origin in _PRESENT_ORIGINS)
    return GateCheck(name, origin, status, explained.check.gates, note, run, details=details)


def proved_check(name: str, origin: str, gates: bool, signed: SignedRun) -> GateCheck:
    note = f"not run here: proved by key {signed.signer[:12]}; {signed.context}"
    return GateCheck(name, origin, Status.PASS, gates, note, proved_by=PublicKey(signed.signer).exported)


def gate_text(report: GateReport, colour: bool) -> str:
    rows = [Row(c.name, c.status, (_origin(c), c.note), c.details) for c in report.checks]
    rows += [Row(name, None, [why]) for name, why in report.skipped.items()]
    lines = table(rows, colour)
    if report.uncovered:
        lines.append(
            f"No check's inputs cover these changed files: {printable(some_of(report.uncovered, limit=50))}"
        )
    lines += _about_tests(report)
    nothing = (
        "" if report.checks else " (there is nothing to check; `proofrun init` or --verifier gives it some)"
    )
    return "\n".join([*lines, f"gate: {coloured(report.verdict, colour)}{nothing}", ""])


def annotations(report: GateReport) -> str:
    """Returns GitHub Actions annotations for the checks that are not PASS and for uncovered files."""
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
    lines += [
        f"::{'notice' if hit.exempt_because else 'error'} file={_as_property(hit.file)},line={hit.line}"
        f"::{_as_message(str(hit))}"
        for hit in _guarded_lines(report)
    ]
    lines += [f"::warning title=Lost tests::{_as_message(str(lost))}" for lost in report.lost_tests]
    if not report.checks:
        problem = _as_message(report.error or "There is nothing to check.")
        lines.append(f"::error title=ProofRun::{problem}")
    return "".join(line + "\n" for line in lines)


def _as_message(text: str) -> str:
    return printable(text).replace("%", "%25")


def _as_property(text: str) -> str:
    return _as_message(text).replace(":", "%3A").replace(",", "%2C")


def summary(report: GateReport) -> str:
    """Returns the Markdown for a GitHub Actions job summary."""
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
    blocks += [markdown.text(str(hit)) for hit in _guarded_lines(report)]
    blocks += map(markdown.text, _about_tests(report))
    if report.error:
        blocks.append(markdown.text(report.error))
    return "\n\n".join(blocks) + "\n"


def _guarded_lines(report: GateReport) -> list[Hit]:
    return list(dict.fromkeys(hit for check in report.checks for hit in check.lines))[:50]


def _about_tests(report: GateReport) -> list[str]:
    lines = [f"Compared with the base, {lost}" for lost in report.lost_tests]
    if report.tests_not_compared:
        names = printable(some_of(report.tests_not_compared, limit=10))
        lines.append(f"Lost tests were not looked for in {names}: no run on the base's code is known")
    return lines


def _origin(check: GateCheck) -> str:
    if check.origin in _PRESENT_ORIGINS:
        return "" if check.gates else "not required"
    return check.origin if check.origin == "as it stood" else f"as {check.origin} declares it"
