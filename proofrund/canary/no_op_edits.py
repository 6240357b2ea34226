"""Changes that alter no behaviour. A checksum or a formatter fails on them, as it would on any mutant."""

from proofrund.canary.attempts import Attempt
from proofrund.canary.judging import fails_alike
from proofrund.canary.mutant_runner import MutantRunner
from proofrund.kernel.runner.run import ObservedRun


class NoOpEdits:
    """Each is run when a catch in its file first needs it."""

    def __init__(self, runner: MutantRunner) -> None:
        self._runner = runner
        self._seen: dict[tuple[bytes, bool], ObservedRun] = {}

    @property
    def failed(self) -> bool:
        """Whether even a tidy one failed."""
        return any(not seen.passed for (_, untidy), seen in self._seen.items() if not untidy)

    def excuse(self, attempt: Attempt, caught: ObservedRun) -> str | None:
        """Why the failure says nothing of the attempt."""
        if not attempt.no_op_edit:
            return None
        if self._explains(attempt, caught, untidy=False):
            return "it also fails when only a comment is added"
        if not _failed_tests(caught) and self._explains(attempt, caught, untidy=True):
            return "it also fails when only the layout changes"
        return None

    def _explains(self, attempt: Attempt, caught: ObservedRun, untidy: bool) -> bool:
        assert attempt.no_op_edit
        if (key := (attempt.file, untidy)) not in self._seen:
            with self._runner.run({attempt.file: attempt.no_op_edit(untidy)}) as run:
                self._seen[key] = run.seen
        seen = self._seen[key]
        # Tests may follow a formatter in one check, so there the last words must agree as well.
        return (
            not seen.passed
            and fails_alike(seen.tests, caught.tests)
            and (not untidy or last_line(seen) == last_line(caught))
        )


def last_line(seen: ObservedRun) -> str:
    return seen.output.decode(errors="replace").strip().rpartition("\n")[2][:160]


def _failed_tests(seen: ObservedRun) -> int:
    return seen.tests.failed_count if seen.tests else 0
