"""Describes in words why a check has its status."""

from collections.abc import Sequence

from proofrund.checks import populations
from proofrund.checks.overview import Explained
from proofrund.checks.status import Cause
from proofrund.kernel.config import durations
from proofrund.kernel.context import context_text
from proofrund.kernel.fingerprint.tree import Difference
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.text import command_line, printable, some_of, test_counts


def is_redacted(argv: Sequence[str]) -> bool:
    return any("[REDACTED]" in argument for argument in argv)


def word(receipt: Receipt) -> str:
    ended = "could not tell" if receipt.could_not_tell else "pass" if receipt.passed else "fail"
    return f"partial {ended}" if receipt.partial else ended


def result(receipt: Receipt) -> str:
    return f"exit {receipt.exit_code}, {receipt.duration_ms}ms" + (
        f", {receipt.failure}" if receipt.failure else ""
    )


def disturbance(receipt: Receipt, limit: int = 3) -> str:
    """Describes what changed while the check ran."""
    if receipt.doubt:
        return printable(receipt.doubt)
    if receipt.disturbed:
        return printable(some_of(receipt.disturbed, receipt.disturbed_count, limit)) + " changed while it ran"
    return "file events were lost while it ran" if receipt.lost_events else "HEAD moved while it ran"


def masking(receipt: Receipt) -> str:
    return f"ran with {printable(some_of(receipt.masked))} masked by a sandbox"


def cannot_read(paths: Sequence[bytes], limit: int = 3) -> str:
    return "cannot read " + some_of(
        [printable(path.lstrip(b"/")) for path in paths[:limit]], len(paths), limit
    )


def cause(explained: Explained) -> str:
    """Returns the reason for a check's status, or "" if the status needs none."""
    check = explained.check
    receipt = check.standing.receipt
    if not receipt:
        return ""
    match check.standing.cause:
        case Cause.FILES_CHANGED:
            changed = explained.differences
            return _changes(changed, explained.may_be_more) if changed else "code changed since"
        case Cause.HEAD_MOVED:
            return "only HEAD moved"
        case Cause.CONTEXT_CHANGED:
            return context_text.summary(check.standing.changes)
        case Cause.DISTURBED:
            return disturbance(receipt)
        case Cause.COULD_NOT_TELL:
            return f"could not tell: {printable(receipt.could_not_tell or '')}"
        case Cause.UNREADABLE:
            return cannot_read(check.subject.unreadable)
        case Cause.TOO_OLD if check.declared and check.declared.max_age:
            return f"not within its max_age of {durations.format_duration(check.declared.max_age)}"
        case Cause.OTHER_INVOCATION if check.declared:
            declared = tuple(Redactor(check.declared.env).argv(check.declared.command))
            if receipt.command == declared:
                what = "folder, env or redacted argument" if is_redacted(declared) else "folder or env"
                if (
                    check.declared.each
                    or check.declared.cannot_tell
                    or receipt.population
                    or receipt.could_not_tell
                ):
                    what = f"each, skip, cannot_tell, {what}"
                if check.declared.image or not receipt.executable:
                    what = f"image, setup, {what}"
                return f"the last run had another {what} than the config declares"
            ran = command_line(receipt.command)
            return f"the last run was `{ran}`, but the config declares `{command_line(declared)}`"
    return ""


def account(explained: Explained) -> str:
    """Returns the counts of the items, or "" unless the run is one on the current code."""
    receipt = explained.check.standing.current_run
    return populations.account(receipt) if receipt else ""


def remarks(explained: Explained) -> list[str]:
    """Returns notes that go with the status: its items, flakiness, masked files, or a changed executable."""
    found = [counts] if (counts := account(explained)) else []
    if explained.check.standing.flaky:
        found.append("flaky: it has both passed and failed on this code")
    if origin := explained.check.standing.origin:
        found.append(f"from {origin}")
    receipt, now = explained.check.standing.receipt, explained.other_executable
    if receipt and receipt.masked:
        found.append(masking(receipt))
    if now and receipt and (then := receipt.executable):
        same_place = then.path == now.path
        found.append(
            f"the executable {printable(now.path)} has changed since"
            if same_place
            else printable(f"the executable changed: it ran {then.path}, and would now run {now.path}")
        )
    return found


def _changes(differences: Sequence[Difference], may_be_more: bool, limit: int = 3) -> str:
    named = [f"{printable(path)} {kind}" for kind, path in differences[:limit]]
    if may_be_more and len(differences) > limit:
        return f"{', '.join(named)} and at least {len(differences) - limit} more"
    return some_of(named, len(differences), limit)


def tally(explained: Explained, limit: int = 3) -> str:
    """Returns the test counts and failing tests, or "" unless the run counts for the current code."""
    _, receipt, stale, *_ = explained.check.standing
    if stale or not receipt or not (found := receipt.tests):
        return ""
    counts = test_counts(found.passed, found.failed, found.skipped)
    if found.passed and not found.is_exact:
        counts = f"at least {counts}"
    failing = printable(
        some_of(found.failing, max(found.failed, len(found.failing)), limit) if found.failing else ""
    )
    return ": ".join(filter(None, (counts, failing)))
