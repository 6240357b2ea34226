"""Works out which stored data the present statuses and the features still refer to."""

from collections.abc import Iterable

from proofrund.kernel.log.format import Retained
from proofrund.kernel.log.history import ANY_HEAD, History
from proofrund.kernel.log.records import Receipt


def retained_by(history: History, shown: Iterable[Receipt] = ()) -> Retained:
    """Keeps `shown`, each check's last run, and its result on the code that any check last ran on."""
    latest = history.all_latest()
    receipts = [*shown, *latest]
    codes = {(last.subject, head) for last in latest for head in (last.fingerprint.head, ANY_HEAD)}
    for last in latest:
        if runs := history.runs(last.project, last.check, last.invocation):
            receipts += [result.receipt for code in codes if (result := runs.on(*code))]
    retained = Retained(
        outputs={run.output for run in receipts} | {a.digest for run in receipts for a in run.artifacts},
        listings={receipt.subject for receipt in receipts},
    )
    for index in history.indexes.values():
        index.retain(retained)
    return retained
