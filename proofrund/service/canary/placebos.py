"""Changes that alter no behaviour. A checksum or a formatter fails on them, as it would on any mutant."""

from proofrund.core.canary.attempts import Attempt
from proofrund.core.canary.judging import fails_alike
from proofrund.service.canary.rig import Rig
from proofrund.service.observation import Observed


class Placebos:
    """Each is run when a catch in its file first needs it."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._seen: dict[tuple[bytes, bool], Observed] = {}

    @property
    def failed(self) -> bool:
        """Whether even a tidy one failed."""
        return any(not seen.passed for (_, untidy), seen in self._seen.items() if not untidy)

    def excuse(self, attempt: Attempt, caught: Observed) -> str | None:
        """Why the failure says nothing of the attempt."""
        if not attempt.placebo:
            return None
        if self._explains(attempt, caught, untidy=False):
            return "it also fails when only a comment is added"
        if not _failed_tests(caught) and self._explains(attempt, caught, untidy=True):
            return "it also fails when only the layout changes"
        return None

    def _explains(self, attempt: Attempt, caught: Observed, untidy: bool) -> bool:
        assert attempt.placebo
        if (key := (attempt.file, untidy)) not in self._seen:
            with self._rig.run({attempt.file: attempt.placebo(untidy)}) as run:
                self._seen[key] = run.seen
        seen = self._seen[key]
        # Tests may follow a formatter in one check, so there the last words must agree as well.
        return (
            not seen.passed
            and fails_alike(seen.tests, caught.tests)
            and (not untidy or last_line(seen) == last_line(caught))
        )


def last_line(seen: Observed) -> str:
    return seen.output.decode(errors="replace").strip().rpartition("\n")[2][:160]


def _failed_tests(seen: Observed) -> int:
    return seen.tests.failed_count if seen.tests else 0
