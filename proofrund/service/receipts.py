"""Signing what was seen of a run."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from proofrund.core.entry import Fingerprint
from proofrund.core.errors import NoKeyError, ProofRunError
from proofrund.core.records import MAX_PATHS_IN_RECEIPT, Executable, Receipt, TestCounts
from proofrund.core.redaction import Redactor
from proofrund.core.results import TestResults
from proofrund.core.text import storable
from proofrund.core.tree import Node, Snapshot
from proofrund.service.observation import Observed
from proofrund.service.plans import Plan
from proofrund.service.worktree import UNDECLARED, Project
from proofrund.system.process import Caller


class Tested(NamedTuple):
    """What a run was made with, and what happened to it meanwhile."""

    executable: Executable | None
    snapshot: Snapshot
    subject: Node
    disturbed: Sequence[bytes]
    lost_events: bool = False
    head_moved: bool = False


class Outcome(NamedTuple):
    receipt: Receipt
    binds_head: bool
    unreadable: tuple[bytes, ...]
    not_recorded: ProofRunError | OSError | None
    set_aside: str | None
    results_problem: str | None
    ended_mid_line: bool

    @property
    def stale_at_birth(self) -> bool:
        return bool(self.unreadable) or not self.receipt.held_still(self.binds_head)

    @property
    def exit_code(self) -> int:
        """The command's, but a lost receipt is no success. With no key, none was ever to be had."""
        was_lost = self.not_recorded is not None and not isinstance(self.not_recorded, NoKeyError)
        return self.receipt.exit_code or int(was_lost or not self.receipt.passed)


def sign(project: Project, plan: Plan, caller: Caller, seen: Observed, tested: Tested) -> Outcome:
    recipe, (head, tree) = plan.recipe, tested.snapshot
    receipt = Receipt(
        id=os.urandom(16).hex(),
        project=project.name,
        check=plan.name,
        command=tuple(map(storable, Redactor({**caller.env, **recipe.env}).argv(recipe.argv))),
        invocation=plan.invocation,
        folder=storable(recipe.folder),
        executable=tested.executable,
        fingerprint=Fingerprint(head, tree.digest.hex()),
        subject=tested.subject.digest.hex(),
        started_at=seen.started_at,
        duration_ms=seen.duration_ms,
        exit_code=seen.exit_code,
        failure=seen.failure,
        output=seen.output_digest,
        tests=_counts(seen.tests) if seen.tests else None,
        artifacts=tuple(seen.artifacts),
        disturbed=tuple(map(storable, tested.disturbed[:MAX_PATHS_IN_RECEIPT])),
        disturbed_count=len(tested.disturbed),
        lost_events=tested.lost_events,
        head_moved=tested.head_moved,
    )
    set_aside = not_recorded = None
    try:
        seen.keep_in(project.worktree.ledger)
        set_aside = project.worktree.ledger.record(receipt)
    except (ProofRunError, OSError) as error:
        not_recorded = error
    binds_head = project.config.binds_head(plan.declared or UNDECLARED)
    return Outcome(
        receipt=receipt,
        binds_head=binds_head,
        unreadable=tested.subject.unreadable,
        not_recorded=not_recorded,
        set_aside=set_aside,
        results_problem=seen.results_problem,
        ended_mid_line=bool(seen.output) and not seen.output.endswith(b"\n"),
    )


def _counts(tests: TestResults) -> TestCounts:
    failing = (*tests.failed, *tests.unloadable)[:MAX_PATHS_IN_RECEIPT]
    is_exact = not (tests.unnamed_passed and "go" in tests.runners)
    return TestCounts(tests.passed_count, tests.failed_count, tests.skipped_count, failing, is_exact)
