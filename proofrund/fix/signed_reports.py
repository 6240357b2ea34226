"""Reads fixes from the log, and signs and validates their reports."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import dropwhile
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from proofrund.fix.index import Fix, Fixes
from proofrund.fix.outdated import outdated_checks
from proofrund.fix.records import FixChecked, FixEntry, FixOpened
from proofrund.fix.report import FixReport, report_on, without_evidence
from proofrund.fix.rules import BLOCKED, EXIT_CODES, UNVERIFIED, Judgement, Reason, VerdictRule
from proofrund.fix.verdict import judge
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.chain import Chain
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.keys import PublicKey, load_or_make_key
from proofrund.kernel.worktree import Project

MAX_REPORT_BYTES = 256 << 20


class BrokenLogError(ProofRunError):
    pass


class InconsistentError(ProofRunError):
    pass


class ListedFix(NamedTuple):
    opened: FixOpened
    outcomes: list[tuple[FixChecked, str]]
    is_open: bool


def open_fix(project: Project) -> Fix:
    """Returns a copy of the open fix, which the caller may add to. Raises if no fix is open."""
    with _fixes(project) as fixes:
        if not (fix := fixes.open_in(project.name)):
            raise ProofRunError("no fix is open here; begin with `proofrun fix init --repro COMMAND`")
        return fix.copy()


def fix_by_id(project: Project, fix_id: str) -> Fix:
    """Returns a fix, open or not: during a long repair, someone may close it or open another."""
    with _fixes(project) as fixes:
        if fix := fixes.by_id.get(fix_id):
            return fix.copy()
    return fix_in(project.worktree.log.format, _lines_since(project, [fix_id]), load_or_make_key(), fix_id)


def listed(project: Project) -> list[ListedFix]:
    """Returns every fix of the project, oldest first, without reading the log again."""
    with _fixes(project) as fixes:
        found = [
            ListedFix(opened, [(check, check.outcome) for check in checks], is_open=False)
            for opened, checks in fixes.replaced.values()
            if opened.project == project.name
        ]
        if fix := fixes.latest_in(project.name):
            outcomes = [(check, judge(fix, check).summary) for check in fix.checks]
            found.append(ListedFix(fix.opened, outcomes, not fix.is_closed))
    return found


def refusal(error: ProofRunError | OSError, text: str) -> FixReport:
    """Returns the report for an error that prevented any judgement."""
    rule = VerdictRule.BROKEN_LOG if isinstance(error, BrokenLogError) else VerdictRule.NOT_READY
    return without_evidence(Judgement((Reason(rule, text),)))


def signed_report(project: Project, tree: str, fix: Fix | None = None) -> FixReport:
    """Returns the signed report of `fix`, by default the open one.

    The report is derived from exactly the log lines that it includes.
    """
    project.worktree.log.follow_rotation()
    fix, key = fix or open_fix(project), load_or_make_key()
    ids = [fix.opened.fix, *(run.fix for run in fix.failed_before.values())]
    lines, outdated = _lines_since(project, ids), outdated_checks(project, fix, tree)
    report = _derive(project.worktree.log.format, lines, key, fix.opened.fix, tree, outdated)
    return replace(report, signature=key.sign(msgspec.json.encode(report)).hex())


def validate(log_format: LogFormat, document: bytes) -> FixReport:
    """Returns the report if it matches its records and signature, and otherwise raises.

    The caller must still decide whether to trust the key that signed it.
    """
    try:
        text = document.decode(json.detect_encoding(document))
        report = msgspec.json.decode(text, type=FixReport)
        json.loads(text, object_pairs_hook=_refuse_repeats)
        if _claims_nothing(report):
            return report
        key = PublicKey(report.key or "")
        signature = bytes.fromhex(report.signature or "")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InconsistentError(f"it is not a signed fix report: {error}") from None
    unsigned = replace(report, signature=None)
    outdated = report.outdated or {}
    derived = _derive(log_format, report.records, key, report.fix or "", report.tree or "", outdated)
    derived.next_step = report.next_step  # advice, whose wording may differ between versions; it is signed
    for field in FixReport.__struct_fields__:
        if getattr(unsigned, field) != getattr(derived, field):
            raise InconsistentError(f"its `{field}` is not what its records add up to ({derived.verdict})")
    if not key.verifies(signature, msgspec.json.encode(derived)):
        raise InconsistentError("it was changed after it was signed")
    return report


def fix_in(log_format: LogFormat, lines: list[str], key: PublicKey, fix_id: str) -> Fix:
    """Rebuilds a fix from a report's own records, and not from the log, which may have grown since."""
    records, broken = Chain.stretch(log_format, [line.encode() for line in lines], key)
    if broken:
        raise InconsistentError(f"its {broken}")
    fixes = Fixes(keep_all=True)
    for record in records:
        if isinstance(record.entry, FixEntry):
            fixes.add(record.entry)
    if not (fix := fixes.by_id.get(fix_id)):
        raise InconsistentError("its records do not open the fix that it names")
    return fix


@contextmanager
def _fixes(project: Project) -> Iterator[Fixes]:
    with project.worktree.log.evidence() as (history, problem):
        if problem:
            raise BrokenLogError(problem)
        yield history.index(Fixes)


def _lines_since(project: Project, fix_ids: Sequence[str]) -> list[str]:
    """Returns the log's lines from the first that names one of these fixes.

    The earlier part of the log is never held in memory all at once.
    """
    markers = [b'"fix":"%b"' % fix_id.encode() for fix_id in fix_ids]

    def names_none(text: bytes) -> bool:
        return not any(marker in text for marker in markers)

    chunks = list(dropwhile(names_none, project.worktree.log.chunks()))
    lines = b"".join(chunks).split(b"\n")[:-1]
    return [line.decode(errors="replace") for line in dropwhile(names_none, lines)]


def _refuse_repeats(fields: list[tuple[str, object]]) -> None:
    """Raises if a JSON field is repeated: the last `verdict` is validated, but a reader sees the first."""
    if len(dict(fields)) < len(fields):
        raise ValueError("a field appears twice")


def _claims_nothing(report: FixReport) -> bool:
    """True for a bare refusal, which needs no records since it has no conditions, stages or signer."""
    verdict = report.last_verdict
    return verdict in (BLOCKED, UNVERIFIED) and report == FixReport(
        verdict=verdict.value,
        last_verdict=verdict,
        exit_code=EXIT_CODES[verdict],
        reasons=report.reasons,
        next_step=report.next_step,
    )


def _derive(
    log_format: LogFormat,
    lines: list[str],
    key: PublicKey,
    fix_id: str,
    tree: str,
    outdated: Mapping[str, str],
) -> FixReport:
    fix = fix_in(log_format, lines, key, fix_id).under(outdated)
    return replace(report_on(fix, tree), key=key.public, records=lines)
