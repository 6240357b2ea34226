"""Formats the table that ends `run-all`, and the lines about a failure that it shares with `gate`."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from proofrund.checks import reasons
from proofrund.checks.batches import Batch
from proofrund.checks.overview import Explained, Overview, explain
from proofrund.checks.receipts import failed_tests_of
from proofrund.checks.run_text import unmet_need
from proofrund.checks.status import Cause, Status
from proofrund.checks.status_text import coloured
from proofrund.kernel.log.records import FailedTest
from proofrund.kernel.text import command_line, printable, test_counts
from proofrund.kernel.worktree import Project

_TESTS_NAMED = 10


class Row(NamedTuple):
    name: str
    status: Status | None
    """None for a check that was skipped."""
    notes: Sequence[str]
    details: Sequence[str] = ()


def table(rows: Iterable[Row], colour: bool) -> list[str]:
    """Returns the lines with the failures last, where a terminal still shows them."""
    order = [None, *reversed(Status)]
    ordered = sorted(
        rows, key=lambda row: (bool(row.details) or row.status is Status.FAIL, order.index(row.status))
    )
    width = max([20, *(len(printable(row.name)) for row in ordered)])
    lines = [""]
    for name, status, notes, details in ordered:
        remarks = "".join(f" ({printable(note)})" for note in notes if note)
        word = coloured(status, colour, 7) if status else "skipped"
        lines.append(f"{printable(name):<{width}} {word}{remarks}".rstrip())
        lines += [f"    {printable(detail)}" for detail in details]
    return lines


def failure_details(project: Project, explained: Explained, cwd: bytes, has_output: bool = True) -> list[str]:
    """Returns a failed run's tests and, if `proofrun output` finds it, that command as typed in `cwd`."""
    _, receipt, cause, *_ = explained.check.standing
    # A failed run is STALE as soon as a later check adds a folder, and its failures are still wanted.
    if cause is Cause.OTHER_INVOCATION or not receipt or receipt.passed:
        return []
    tests, cwd = failed_tests_of(project, receipt), os.path.realpath(cwd)
    lines = [_test_line(test, project.worktree.root, cwd) for test in tests[:_TESTS_NAMED]]
    if lines and (more := max(len(tests), receipt.tests.failed if receipt.tests else 0) - len(lines)):
        lines.append(f"and {more} more")
    if has_output and receipt.output:
        name = explained.check.name
        command = command_line(["proofrun", "output", *["--"] * name.startswith("-"), name])
        if not (cwd + b"/").startswith(project.path.rstrip(b"/") + b"/"):
            folder = os.fsdecode(os.path.relpath(project.path, cwd))
            command = f"({command_line(['cd', folder])} && {command})"
        lines.append(f"see: {command}")
    return lines


def _test_line(test: FailedTest, root: bytes, cwd: bytes) -> str:
    if not test.file:
        return test.name
    file, path = test.file, os.path.join(root, test.file.encode())
    if not os.path.isabs(file) and os.path.exists(path):
        file = os.fsdecode(os.path.relpath(path, cwd))
    return f"{file}:{test.line}  {test.name}" if test.line else f"{file}  {test.name}"


def rows_of(batch: Batch, names: Sequence[str], found: Overview, has_output: bool = True) -> list[Row]:
    """Returns a row for each of these checks and their needs, with its status after the batch."""
    rows, failed, blocked, caller = [], batch.failed, batch.blocked, batch.caller
    for name in batch.project.config.with_needs(names):
        explained = explain(found.project, found.named(name), caller.env)
        status, receipt, cause, *_ = explained.check.standing
        details = failure_details(found.project, explained, caller.cwd, has_output)
        if name in blocked:
            rows.append(Row(name, Status.NOT_RUN, [unmet_need(blocked[name])]))
        elif name in failed and (status is Status.PASS or not receipt):
            rows.append(Row(name, Status.FAIL, ["this run was not recorded"]))
        elif cause or not receipt:
            ended = f"last run: {reasons.word(receipt)}" if receipt and status is Status.STALE else ""
            rows.append(
                Row(name, status, [ended, reasons.cause(explained), reasons.account(explained)], details)
            )
        else:
            tests = receipt.tests
            counts = (
                test_counts(tests.passed, tests.failed, tests.skipped) if tests and tests.is_exact else ""
            )
            rows.append(
                Row(name, status, [reasons.result(receipt), counts, reasons.account(explained)], details)
            )
    return rows
