"""Defines the phases of `fix drive --scenario`. The scenario is the test, so the agent only fixes."""

from proofrund.fix.phases import SCENARIO_TRANSITIONS, PhaseResult
from proofrund.fix.records import REPRO, Stage
from proofrund.fix.repair import prompts
from proofrund.fix.repair.bug_repair import BugRepair
from proofrund.fix.verdict import baseline_attempt
from proofrund.kernel.runner.results.outcomes import plain_text

_SHOWN_BYTES = 6000


class ScenarioRepair(BugRepair):
    transitions = SCENARIO_TRANSITIONS

    def _reproduce(self) -> PhaseResult:
        """Gives up at once if the scenario does not show the bug, since no agent may rewrite it."""
        return PhaseResult.GOOD if super()._reproduce() is PhaseResult.GOOD else PhaseResult.EXHAUSTED

    def _subject(self) -> str:
        [baseline] = self._fix.runs_of(baseline_attempt(self._fix), Stage.BASELINE, REPRO)
        output = plain_text((self._project.worktree.log.data.stored(baseline.output) or b"")[-_SHOWN_BYTES:])
        return super()._subject() + prompts.section("The browser scenario, on the unfixed code", output)
