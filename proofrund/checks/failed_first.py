"""Reruns just the tests that failed in a check's last run, for `run --failed`."""

from msgspec.structs import asdict

from proofrund.checks import batches
from proofrund.checks.overview import overview
from proofrund.checks.receipts import failed_tests_of
from proofrund.checks.status import Status
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.runner.command import PartialCommand
from proofrund.kernel.text import counted, printable


def rerun(name: str, requester: JobRequester, timeout: float) -> int:
    """Returns the exit code if they still fail, or 0 if the whole check is to run now."""
    project = requester.project
    check = overview(project, requester.progress).named(name)
    if project.commands[name].each:
        requester.warn(f"proofrun: {printable(name)} finds its items anew, so the whole check runs\n")
        return 0
    last = check.standing.receipt if check.standing.status is Status.FAIL else check.last_run
    tests = tuple(test for test in failed_tests_of(project, last) if test.runner) if last else ()
    if not tests:
        requester.warn(f"proofrun: {_why_none(printable(name), last)}, so the whole check runs\n")
        return 0
    requester.warn(f"proofrun: rerunning {counted(len(tests), 'failed test')} of {printable(name)}\n")
    command = PartialCommand(**asdict(project.commands[name]), only_tests=tests)
    outcome = batches.run_and_report(project, name, command, requester.caller, requester.progress, timeout)
    receipt = outcome.receipt
    if (receipt.tests and (receipt.tests.failed or receipt.tests.failing)) or receipt.failure == "timeout":
        return outcome.exit_code
    # Any other failure may come from the selection itself: a renamed test, or too little coverage.
    said = "they pass" if receipt.passed else "none of them was seen to fail"
    requester.warn(f"proofrun: {said}, so the whole check runs\n")
    return 0


def _why_none(name: str, last: Receipt | None) -> str:
    if not last:
        return f"{name} has not been run whole"
    if last.passed:
        return f"the last whole run of {name} passed"
    return f"the last whole run of {name} left no failed test that can be run alone"
