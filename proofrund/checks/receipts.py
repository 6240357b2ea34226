"""Builds the receipt for a finished run, and records it in the signed log."""

import os
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

import msgspec

from proofrund.checks import populations
from proofrund.kernel.context.parts import Change, Kind
from proofrund.kernel.context.recording import RecordedContext
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import NoKeyError, ProofRunError
from proofrund.kernel.host.process import Caller
from proofrund.kernel.log.entry import Fingerprint
from proofrund.kernel.log.records import (
    MAX_PATHS_IN_RECEIPT,
    Executable,
    FailedTest,
    Items,
    Receipt,
    TestCounts,
    TestNames,
)
from proofrund.kernel.runner.command import Command, PartialCommand
from proofrund.kernel.runner.disturbance import TestedCode
from proofrund.kernel.runner.results.outcomes import TestResults
from proofrund.kernel.runner.run import ObservedRun
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import UNDECLARED, Project


class RunOutcome(NamedTuple):
    """A run's receipt, and any problems to report with it."""

    receipt: Receipt
    binds_head: bool
    unreadable: tuple[bytes, ...]
    not_recorded: ProofRunError | OSError | None
    set_aside: str | None
    """Why a broken log was set aside to record this run, if one was."""
    results_problem: str | None
    ended_mid_line: bool
    unsettled: Sequence[Change]
    """The parts of the context that changed during the run."""
    artifacts_left_out: Sequence[bytes] = ()

    @property
    def stale_at_birth(self) -> bool:
        """True if the run is already STALE, because the code was unreadable or changed while it ran."""
        return bool(self.unreadable) or not self.receipt.held_still(self.binds_head)

    @property
    def exit_code(self) -> int:
        """The command's exit code, but 1 instead of 0 if the run failed or its receipt was lost.

        Having no signing key does not count as a loss, since no receipt was possible.
        """
        was_lost = self.not_recorded is not None and not isinstance(self.not_recorded, NoKeyError)
        return self.receipt.exit_code or int(was_lost or not self.receipt.passed)


def sign(
    project: Project,
    name: str,
    command: Command,
    executable: Executable | None,
    caller: Caller,
    seen: ObservedRun,
    tested: TestedCode,
    recorded: RecordedContext,
    masked: Sequence[bytes] = (),
) -> RunOutcome:
    head, tree = tested.snapshot
    redactor = redactor_in(project.folder_of(command), {**caller.env, **command.env})
    counts = _counts(seen.tests) if seen.tests else None
    is_partial = isinstance(command, PartialCommand)
    items = seen.items and populations.compared(project, name, seen.items)
    receipt = Receipt(
        id=os.urandom(16).hex(),
        project=project.name,
        check=name,
        command=tuple(map(storable, redactor.argv(command.argv))),
        invocation=command.invocation,
        folder=storable(command.folder),
        executable=executable,
        fingerprint=Fingerprint(head, tree.digest.hex()),
        subject=tested.subject.digest.hex(),
        started_at=seen.started_at,
        duration_ms=seen.duration_ms,
        exit_code=seen.exit_code,
        failure=seen.failure,
        output=seen.output_digest,
        tests=counts,
        artifacts=tuple(seen.artifacts),
        disturbed=tuple(map(storable, tested.disturbed[:MAX_PATHS_IN_RECEIPT])),
        disturbed_count=len(tested.disturbed),
        lost_events=tested.lost_events,
        head_moved=tested.head_moved,
        context=project.worktree.log.data.keep_context(recorded.context),
        doubt=recorded.doubt,
        test_names=_keep(project, names_of(seen.tests))
        if seen.tests and counts and counts.is_exact
        else None,
        failed_tests=_keep(project, seen.failed_tests) if seen.failed_tests else None,
        partial=is_partial,
        part_of=project.invocations[name] if is_partial else None,
        used_packages=tuple(
            (storable(part.place), part.items[b""].hex())
            for part in recorded.context.parts
            if part.kind is Kind.USED_PACKAGE
        ),
        masked=tuple(map(storable, masked[:MAX_PATHS_IN_RECEIPT])),
        could_not_tell=seen.could_not_tell,
        population=populations.summary(items, _keep(project, items)) if items else None,
    )
    set_aside = not_recorded = None
    try:
        seen.keep_in(project.worktree.log)
        set_aside = project.worktree.log.record(receipt)
    except (ProofRunError, OSError) as error:
        not_recorded = error
    binds_head = project.config.binds_head(project.declared(name, command) or UNDECLARED)
    return RunOutcome(
        receipt=receipt,
        binds_head=binds_head,
        unreadable=tested.subject.unreadable,
        not_recorded=not_recorded,
        set_aside=set_aside,
        results_problem=seen.results_problem,
        unsettled=recorded.context.unsettled(),
        ended_mid_line=bool(seen.output) and not seen.output.endswith(b"\n"),
        artifacts_left_out=seen.artifacts_left_out,
    )


def names_of(tests: TestResults) -> TestNames:
    """Sorts the names, so that runs of the same tests share one stored file."""
    ran, skipped = (sorted(map(storable, each)) for each in (tests.passed + tests.failed, tests.skipped))
    return TestNames(tuple(ran), tuple(skipped), tests.executed - len(ran))


def failed_tests_of(project: Project, receipt: Receipt) -> list[FailedTest]:
    """Returns the run's failed tests. If their list is not stored, it gives the names in the receipt."""
    if receipt.failed_tests and (stored := project.worktree.log.data.stored(receipt.failed_tests)):
        return msgspec.json.decode(stored, type=list[FailedTest])
    return [FailedTest(name) for name in receipt.tests.failing] if receipt.tests else []


def _keep(project: Project, details: TestNames | Items | Sequence[FailedTest]) -> str:
    """Stores them beside the run's output, and returns their digest."""
    encoded = msgspec.json.encode(details)
    project.worktree.log.data.keep_output(encoded)
    return sha256(encoded).hexdigest()


def _counts(tests: TestResults) -> TestCounts:
    failing = (*tests.failed, *tests.unloadable)[:MAX_PATHS_IN_RECEIPT]
    is_exact = not (tests.unnamed_passed and "go" in tests.runners)
    return TestCounts(tests.passed_count, tests.failed_count, tests.skipped_count, failing, is_exact)
