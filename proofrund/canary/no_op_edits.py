"""Uses harmless edits to tell a real catch from a check that fails on any change.

A checksum or a formatter fails on any mutant, whatever the mutant does. So when a mutant is caught, the check
also runs with only a comment added to that file. If that run fails in the same way, the catch does not count.
"""

from proofrund.canary.attempts import Attempt
from proofrund.canary.judging import fails_alike
from proofrund.canary.mutant_runner import MutantRunner
from proofrund.kernel.runner.run import ObservedRun


class NoOpEdits:
    """Runs a file's no-op edit when a catch in that file first needs it, and keeps the result."""

    def __init__(self, runner: MutantRunner) -> None:
        self._runner = runner
        self._seen: dict[tuple[bytes, bool], ObservedRun] = {}

    @property
    def failed(self) -> bool:
        """True if the check failed on a no-op edit that was properly formatted."""
        return any(not seen.passed for (_, untidy), seen in self._seen.items() if not untidy)

    def other_cause(self, attempt: Attempt, caught: ObservedRun) -> str | None:
        """Returns why the failure is not a real catch, or None if no harmless edit explains it."""
        if not attempt.no_op_edit:
            return None
        if self._explains(attempt, caught, untidy=False):
            return "it also fails when only a comment is added"
        if not _failed_tests(caught) and self._explains(attempt, caught, untidy=True):
            return "it also fails when only the layout changes"
        return None

    def _explains(self, attempt: Attempt, caught: ObservedRun, untidy: bool) -> bool:
        """True if the no-op edit makes the check fail in the same way as the attempt did."""
        assert attempt.no_op_edit
        if (key := (attempt.file, untidy)) not in self._seen:
            with self._runner.run({attempt.file: attempt.no_op_edit(untidy)}) as run:
                self._seen[key] = run.seen
        seen = self._seen[key]
        # A check may run a formatter and then tests, so an untidy edit must also match the last line.
        return (
            not seen.passed
            and fails_alike(seen.tests, caught.tests)
            and (not untidy or last_line(seen) == last_line(caught))
        )


def last_line(seen: ObservedRun) -> str:
    return seen.output.decode(errors="replace").strip().rpartition("\n")[2][:160]


def _failed_tests(seen: ObservedRun) -> int:
    return seen.tests.failed_count if seen.tests else 0
