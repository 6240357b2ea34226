"""Formats a canary's report as text and as JSON."""

from collections.abc import Sequence

import msgspec

from proofrund.canary.attempts import Findings, Outcome, Tried
from proofrund.canary.records import CanaryResult, CanaryStanding
from proofrund.canary.verdict import DeadCount, Verdict
from proofrund.kernel.log.entry import Fingerprint
from proofrund.kernel.text import printable

_ANSI = {Verdict.CAN_FAIL: "32", Verdict.DEAD: "31", Verdict.CANNOT_TELL: "33"}


class CanaryReport(msgspec.Struct, kw_only=True):
    """The JSON report. Only `check`, `verdict` and `reason` are filled in if the canary could not begin."""

    schema: str = "proofrun-canary/v1"
    check: str
    verdict: Verdict
    reason: str
    fingerprint: Fingerprint | None = None
    base: str | None = None
    duration_ms: int | None = None
    outcomes: dict[Outcome, int] = {}
    findings: Findings | None = None
    expect_dead: DeadCount | None = None


def report(result: CanaryResult, findings: Findings, count: DeadCount | None = None) -> CanaryReport:
    return CanaryReport(
        check=result.check,
        verdict=result.verdict,
        reason=result.reason,
        fingerprint=result.fingerprint,
        base=result.base,
        duration_ms=result.duration_ms,
        outcomes={outcome: result.outcomes.get(outcome, 0) for outcome in Outcome},
        findings=findings,
        expect_dead=count,
    )


def text(result: CanaryResult, findings: Findings, colour: bool, count: DeadCount | None = None) -> str:
    lines = []
    for outcome in (Outcome.SURVIVED, Outcome.UNDONE, Outcome.BROKE):
        lines += _section(outcome.capitalize(), _listed(findings.having(outcome)))
    lines += _section("Tests that cannot fail", findings.dead_tests)
    lines += _section("Tests that could not be tried", findings.unsettled_tests)
    word = f"\x1b[{_ANSI[result.verdict]}m{result.verdict}\x1b[0m" if colour else result.verdict
    lines += [_tally(findings), f"{printable(result.check)}: canary {word} ({printable(result.reason)})"]
    lines += [f"{printable(result.check)}: {printable(count.reason)}"] if count else []
    return "".join(line + "\n" for line in lines)


def remark(standing: CanaryStanding | None) -> str:
    """Returns the note on a check's canary that is shown beside the check's status."""
    if not standing:
        return ""
    result = standing.result
    label = "canary" if result.mode == "code" else f"{result.mode} canary"
    if standing.stale:
        return f"{label} STALE"
    if result.verdict is Verdict.CANNOT_TELL:
        return f"{label} {result.verdict}"
    return f"{label} {result.verdict}: {printable(result.reason)}"


def progress_line(phase: str, done: int, total: int, seconds_left: float | None) -> str:
    line = f"proofrun: canary, {phase} {done + 1} of {total}"
    if seconds_left is None:
        return line
    minutes, seconds = divmod(round(seconds_left), 60)
    return f"{line}, about {f'{minutes} min ' if minutes else ''}{seconds} s left"


def _listed(attempts: list[Tried]) -> list[str]:
    in_order = sorted(attempts, key=lambda tried: (tried.file, tried.line or 0))
    return [tried.summary + (f" ({tried.note})" if tried.note else "") for tried in in_order]


def _section(title: str, items: Sequence[str]) -> list[str]:
    return [f"{title}:", *(f"  {printable(item)}" for item in items), ""] if items else []


def _tally(findings: Findings) -> str:
    outcomes = [f"{count} {outcome}" for outcome in Outcome if (count := len(findings.having(outcome)))]
    reasons = [f"{count}: {printable(reason)}" for reason, count in findings.skipped.items() if count]
    tried = f"{len(findings.tried)} tried" + (f" ({', '.join(outcomes)})" if outcomes else "")
    skipped = f"{sum(findings.skipped.values())} skipped" + (f" ({'; '.join(reasons)})" if reasons else "")
    return f"{findings.found} found = {tried} + {skipped}"
