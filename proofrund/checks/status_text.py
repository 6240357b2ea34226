"""Formats `status`, `report` and `why` as text."""

from collections import Counter
from collections.abc import Sequence

from proofrund.canary import views as canary_views
from proofrund.checks import populations, reasons
from proofrund.checks.overview import CheckStatus, Explained, Overview
from proofrund.checks.status import Cause, Status
from proofrund.fix import views as fix_views
from proofrund.kernel.context import context_text
from proofrund.kernel.fingerprint.tree import Difference
from proofrund.kernel.host.spelling import folded, with_folders
from proofrund.kernel.text import command_line, counted, printable, storable

NO_CHECKS = "no checks found — run `proofrun init`, or `proofrun run NAME -- COMMAND`\n"
ANSI = {Status.PASS: "32", Status.FAIL: "31", Status.STALE: "33", Status.NOT_RUN: "2"}
_INDENT = " " * 23
_FILES_NAMED = 30
_NOT_STAGED = {
    "added": "not added",
    "changed": "has unstaged changes",
    "removed": "its removal is not staged",
}
_HINTS = {
    Cause.HEAD_MOVED: "No file changed. With `bind: content` in the config, a receipt survives that.",
    Cause.DISTURBED: (
        "If the check itself wrote them: list untracked output in .gitignore or the config's `ignore`,\n"
        "and files that it deletes and writes again under its `regenerates`."
    ),
}


def coloured(status: Status, colour: bool, width: int = 0) -> str:
    padding = " " * (width - len(status))
    return (f"\x1b[{ANSI[status]}m{status}\x1b[0m" if colour else status) + padding


def status_text(overview: Overview, checks: Sequence[Explained], colour: bool) -> str:
    if not checks and not overview.log_problem and not overview.fix:
        return NO_CHECKS
    lines = "".join(_line(explained, colour) + "\n" for explained in checks)
    return lines + _fix_line(overview, colour) + _turn_line(overview)


def _turn_line(overview: Overview) -> str:
    if not (turn := overview.unproven_turn):
        return ""
    return f"{'(turn)':<20} UNPROVEN (when {turn.host} stopped, {printable('; '.join(turn.unproven))})\n"


def _fix_line(overview: Overview, colour: bool) -> str:
    if not (fix := overview.fix):
        return ""
    note = "".join(f" ({printable(text)})" for text in (fix.stage, fix.note) if text)
    return f"{'(fix)':<20} {fix_views.coloured(fix.verdict, colour)}{note}\n"


def warnings(overview: Overview, strict: bool) -> str:
    if overview.log_problem:
        return f"proofrun: no receipt counts, because {overview.log_problem}\n"
    if strict and overview.checks and not any(check.gates for check in overview.checks):
        return "proofrun: the config declares no check, so nothing can satisfy --strict\n"
    return "".join(f"proofrun: {problem}\n" for problem in overview.other_log_problems)


def report_text(overview: Overview, checks: Sequence[Explained], colour: bool) -> str:
    if not checks:
        return status_text(overview, checks, colour)
    lines = []
    for explained in checks:
        name, declared, standing = explained.check.name, explained.check.declared, explained.check.standing
        required = " (required)" if declared and declared.required else ""
        lines.append(f"{printable(name):<20} {coloured(standing.status, colour, 8)}{required}".rstrip())
        if declared and declared.description:
            lines.append(_INDENT + printable(declared.description))
        lines += [_INDENT + note for note in (reasons.cause(explained), *reasons.remarks(explained)) if note]
        if canary := canary_views.remark(explained.check.canary):
            lines.append(_INDENT + canary)
        if receipt := standing.receipt:
            lines.append(
                f"{_INDENT}command: {command_line(receipt.command)} | exit: {receipt.exit_code}"
                f" | duration: {receipt.duration_ms}ms | ran at: {receipt.started_at:%Y-%m-%dT%H:%M:%SZ}"
            )
        items = populations.stored_items(overview.project, standing.current_run)
        lines += [_INDENT + line for line in populations.item_lines(items)]
    counts = Counter(check.standing.status for check in overview.checks)
    tally = ", ".join(f"{counts[status]} {status}" for status in ANSI if counts[status])
    return "\n".join([*lines, "", f"{counted(len(checks), 'check')}: {tally}", ""])


def why_text(overview: Overview, explained: Explained, colour: bool) -> str:
    check = explained.check
    _, receipt, cause, *_ = check.standing
    lines = [_line(explained, colour)]
    lines += [f"  {kind:<8} {printable(path)}" for kind, path in explained.differences or ()]
    if receipt and cause is Cause.DISTURBED:
        lines += [f"  written  {printable(path)}" for path in receipt.disturbed]
    items = populations.stored_items(overview.project, check.standing.current_run)
    lines += [f"  {line}" for line in populations.item_lines(items, _FILES_NAMED)]
    lines += context_text.lines(check.standing.changes)
    if cause is Cause.UNREADABLE:
        lines += [f"  unreadable {printable(path.lstrip(b'/'))}" for path in check.subject.unreadable]
    if receipt and cause is Cause.HEAD_MOVED:
        then, now = (
            head[:12] if head else "no commit"
            for head in (receipt.fingerprint.head, overview.fingerprint.head)
        )
        lines.append(f"  HEAD     {then} -> {now}")
    if receipt and cause is Cause.DISTURBED and not receipt.disturbed:
        cause = None if receipt.lost_events or receipt.doubt else Cause.HEAD_MOVED
    if cause in _HINTS:
        lines.append(_HINTS[cause])
    if cause is Cause.FILES_CHANGED and _may_not_read(explained):
        name = command_line([check.name])
        lines.append(f"Only documents changed. To see whether it reads them: proofrun inputs {name}")
    return "\n".join([*lines, _next_step(check), ""])


def _may_not_read(explained: Explained) -> bool:
    """True if only documents changed, for a declared check that depends on every file."""
    from proofrund.kernel.documents import is_document  # `status` does without it

    declared, changed = explained.check.declared, explained.differences
    return bool(
        declared and not declared.inputs and changed and all(is_document(path) for _, path in changed)
    )


def _next_step(check: CheckStatus) -> str:
    status = check.standing.status
    name = command_line([check.name])
    if status is Status.FAIL:
        return f"It failed on this very code. See its output: proofrun output {name}"
    if check.standing.cause is Cause.COULD_NOT_TELL:
        return f"It ran on this very code. See its output: proofrun output {name}\n{how_to_run(check)}"
    if status is Status.PASS:
        return "Nothing that it depends on has changed since it passed."
    return how_to_run(check)


def how_to_run(check: CheckStatus) -> str:
    receipt, name = check.standing.receipt, command_line([check.name])
    if check.declared or not receipt:
        return f"Next: proofrun run {name}"
    command = "COMMAND" if reasons.is_redacted(receipt.command) else command_line(receipt.command)
    where = f", in {printable(receipt.folder)}/" if receipt.folder else ""
    return f"Next{where}: proofrun run {name} -- {command}"


def _line(explained: Explained, colour: bool) -> str:
    status, receipt, *_ = explained.check.standing
    detail = reasons.cause(explained)
    if receipt and status is Status.STALE:
        detail = f"last run: {reasons.word(receipt)}, exit {receipt.exit_code} — {detail}"
    elif receipt and status is not Status.NOT_RUN:
        detail = reasons.result(receipt)
    parts = [f"{printable(explained.check.name):<20}", coloured(status, colour, 7)]
    parts += [f"({text})" for text in (detail, reasons.tally(explained), *reasons.remarks(explained)) if text]
    if canary := canary_views.remark(explained.check.canary):
        parts.append(f"({canary})")
    return " ".join(parts)


def staged_advice(unstaged: Sequence[Difference]) -> str:
    """Returns what to do next when the staged code is not PASS."""
    if not unstaged:
        return "Next: proofrun gate\n"
    return (
        unstaged_files(unstaged) + "Stage them, or test exactly what is staged: proofrun run-all --staged\n"
    )


def unstaged_files(unstaged: Sequence[Difference]) -> str:
    if not unstaged:
        return ""
    lines = ["What is staged differs from the worktree:"]
    lines += [f"  {printable(path)} ({_NOT_STAGED[kind]})" for kind, path in unstaged[:_FILES_NAMED]]
    if len(unstaged) > _FILES_NAMED:
        lines.append(f"  and {len(unstaged) - _FILES_NAMED} more")
    return "\n".join([*lines, *_overlooked_renames(unstaged)[:_FILES_NAMED], ""])


def _overlooked_renames(unstaged: Sequence[Difference]) -> list[str]:
    """Returns advice for renames that only change case, which `git add` overlooks where case is ignored."""
    old = {folded(path): path for kind, path in unstaged if kind == "removed"}
    renames = set()
    for kind, path in unstaged:
        if kind == "added" and (was := old.get(folded(path))):
            pairs = zip(with_folders(was), with_folders(path), strict=True)
            renames.add(next((ours, theirs) for ours, theirs in pairs if ours != theirs))

    def move(source: bytes, target: bytes) -> str:
        return command_line(["git", "mv", "--", storable(source), storable(target)])

    return [  # In two steps, since git cannot move a folder onto itself.
        f"If `git add` misses this change of case, at the root: {move(a, a + b'_')} && {move(a + b'_', b)}"
        for a, b in sorted(renames)
    ]
