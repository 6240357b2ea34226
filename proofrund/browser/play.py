"""Holds what one play of a scenario showed."""

from collections.abc import Iterator

from proofrund.browser.scenario import Scenario, Step
from proofrund.kernel.runner.results.session import Outcome

PASSED, FAILED, COULD_NOT_TELL = 0, 1, 2


class Play:
    """Steps are known by their numbers, from 1."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.done = 0
        """How many steps were carried out."""
        self.failures: dict[int, str] = {}
        """What each failed assertion saw."""
        self.stopped_by: str | None = None
        self.screenshots: dict[str, bytes] = {}
        """By file name."""
        self.console: list[str] = []
        self.network: list[str] = []
        self.trace: bytes | None = None

    def assertions(self) -> Iterator[tuple[int, Step, Outcome]]:
        for number, step in enumerate(self.scenario.steps, 1):
            if step.verb.is_assertion:
                held: Outcome = "failed" if number in self.failures else "passed"
                yield number, step, held if number <= self.done else "skipped"

    @property
    def exit_code(self) -> int:
        """A failed assertion stands even if a later step is impossible, since it may be the cause of that."""
        if self.failures:
            return FAILED
        return COULD_NOT_TELL if self.stopped_by or self.done < len(self.scenario.steps) else PASSED
