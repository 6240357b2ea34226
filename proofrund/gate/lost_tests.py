"""Finds the tests that ran on earlier code, and are now skipped or gone.

Skipping or deleting a failing test turns a check to PASS. That may be right, so it is only reported.
"""

import msgspec

from proofrund.checks.overview import CheckStatus
from proofrund.checks.status import Status
from proofrund.kernel.log.history import ANY_HEAD
from proofrund.kernel.log.records import Receipt, TestNames
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.text import counted, printable, some_of
from proofrund.kernel.worktree import Project

_TESTS_NAMED = 20


class LostTests(msgspec.Struct, frozen=True):
    check: str
    skipped: list[str]
    gone: list[str]
    unnamed: int = 0
    """How many more stopped running, where the runner does not name every test."""

    def __str__(self) -> str:
        named = (("now skipped", self.skipped), ("gone", self.gone))
        parts = [f"{how}: {some_of(tests, limit=_TESTS_NAMED)}" for how, tests in named if tests]
        if self.unnamed:
            parts.append(f"{counted(self.unnamed, 'test')} that the runner does not name")
        return printable(f"{self.check} no longer runs some tests ({'; '.join(parts)})")


def run_on(project: Project, name: str, subject: str) -> Receipt | None:
    """Returns the check's newest run with test names on the code that has this subject digest."""
    log, key = project.worktree.log, (project.name, name, project.invocations[name])
    with log.evidence() as (history, _), log.borrowed() as borrowed:
        runs = borrowed.with_own(history.runs(*key), *key)
        results = runs.on(subject, ANY_HEAD) if runs else ()
        return next((each.receipt for each in results if names_in(log, each.receipt.test_names)), None)


def names_in(log: SignedLog, digest: str | None) -> TestNames | None:
    stored = log.data.stored(digest) if digest else None
    return msgspec.json.decode(stored, type=TestNames) if stored else None


def lost_since(before: TestNames, check: CheckStatus, log: SignedLog, shown_as: str) -> LostTests | None:
    """Compares an earlier run's tests with those of the check's run on the present code."""
    status, receipt, *_ = check.standing
    if not receipt or status not in (Status.PASS, Status.FAIL):
        return None
    # A check that passes with no test results at all has lost every test.
    now = names_in(log, receipt.test_names) if receipt.tests else TestNames()
    if not now:
        return None
    missing = set(before.ran).difference(now.ran)
    skipped = sorted(missing.intersection(now.skipped))
    gone, unnamed = [], 0
    if status is Status.PASS:  # a failing run may have stopped before it reached them
        gone = [] if now.unnamed else sorted(missing.difference(skipped))
        if before.unnamed or now.unnamed:
            unnamed = max(0, before.count - now.count - len(skipped) - len(gone))
    return LostTests(shown_as, skipped, gone, unnamed) if skipped or gone or unnamed else None
