"""What stored things the present statuses and the latest fixes refer to."""

from collections.abc import Iterable
from typing import NamedTuple

from proofrund.core.fix.index import Fix
from proofrund.core.fix.records import FixRun
from proofrund.core.history import ANY_HEAD, History
from proofrund.core.records import Receipt

EXPORTABLE_FIXES = 20


class Needs(NamedTuple):
    """Each by digest."""

    outputs: set[str]
    listings: set[str]
    versions: set[str]
    fixes: set[str]
    earlier_versions: set[str]
    """For exporting a recent fix. Only `proofrun gc` drops them."""


def needs_of(history: History, shown: Iterable[Receipt] = ()) -> Needs:
    """Besides `shown`: each check's last run, and its result on the code that any check last ran on."""
    latest = history.all_latest()
    receipts = [*shown, *latest]
    codes = {(last.subject, head) for last in latest for head in (last.fingerprint.head, ANY_HEAD)}
    for last in latest:
        if runs := history.runs(last.project, last.check, last.invocation):
            receipts += [result.receipt for code in codes if (result := runs.on(*code))]
    fixes = history.fixes.by_id.values()  # each project's latest: a closed one may yet be exported
    observed: list[Receipt | FixRun] = [*receipts]
    for fix in fixes:
        observed += [*fix.runs, *fix.failed_before.values()]
    return Needs(
        outputs={run.output for run in observed} | {a.digest for run in observed for a in run.artifacts},
        listings={receipt.subject for receipt in receipts},
        versions={version for fix in fixes for version in _versions_of(fix)},
        fixes={fix.opened.fix for fix in fixes},
        earlier_versions=history.versions_of_last_fixes(EXPORTABLE_FIXES),
    )


def _versions_of(fix: Fix) -> list[str]:
    first = filter(None, (fix.opened.unfixed, fix.opened.committed))
    return [*first, *(run.tree for run in fix.runs), *(check.fingerprint.tree for check in fix.checks)]
