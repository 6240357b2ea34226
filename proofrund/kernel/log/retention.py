"""Works out which stored data the current statuses and the features still refer to."""

from collections.abc import Iterable

from proofrund.kernel.log.format import Retained
from proofrund.kernel.log.history import ANY_HEAD, History
from proofrund.kernel.log.records import Receipt


def retained_by(history: History, shown: Iterable[Receipt] = ()) -> Retained:
    """Returns the stored data to keep.

    That is the data of the `shown` receipts, of each check's last run, and of each check's result on any code
    that some check last ran on. The features' indexes add their own.
    """
    latest = history.all_latest()
    receipts = [*shown, *latest]
    codes = {(last.subject, head) for last in latest for head in (last.fingerprint.head, ANY_HEAD)}
    for last in latest:
        if runs := history.runs(last.project, last.check, last.invocation):
            receipts += [result.receipt for code in codes for result in runs.on(*code)]
    retained = Retained(
        outputs={digest for run in receipts for digest in run.stored_digests},
        listings={receipt.subject for receipt in receipts},
    )
    for index in history.indexes.values():
        index.retain(retained)
    return retained
