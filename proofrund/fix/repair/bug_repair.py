"""Defines the phases of `fix drive`: a regression test that shows the bug, and then a fix."""

from collections.abc import Callable, Mapping

from proofrund.fix import stages
from proofrund.fix.comparison import how_it_failed
from proofrund.fix.phases import TRANSITIONS, Phase, PhaseResult
from proofrund.fix.records import REPRO, ReproFound, Stage
from proofrund.fix.repair import prompts
from proofrund.fix.repair.agents import AgentRole
from proofrund.fix.repair.drive import Drive
from proofrund.fix.stage_runner import StageRunner
from proofrund.fix.verdict import judge
from proofrund.kernel.errors import ProofRunError


class BugRepair(Drive):
    transitions = TRANSITIONS
    heading = "The bug"
    command_name = "fix drive"

    def _actions(self) -> Mapping[Phase, Callable[[], PhaseResult]]:
        return {
            Phase.SUITES: self._run_suites,
            Phase.WRITING_TEST: self._write_test,
            Phase.REPRODUCING: self._reproduce,
            Phase.DIAGNOSING_TEST: self._diagnose,
            Phase.WRITING_FIX: self._write_fix,
        }

    def _run_suites(self) -> PhaseResult:
        with self._copy() as copy:
            copy.holding(self._tree)  # raises if no sandbox is available, before any agent starts
            runner = self._new_runner(copy)
            for command in range(REPRO + 1, len(self._fix.opened.commands)):
                run = runner.run(Stage.ORIGINAL, command, self._tree)
                if not run.passed and not run.ran_no_test:
                    self._listener.failure_output = self._project.worktree.log.data.stored(run.output) or b""
                    raise ProofRunError(f"suite {command} is red before any change: {how_it_failed(run)}")
        if self._fix.opened.finds_repro and not self._test_suites():
            raise ProofRunError(
                "no suite is read test by test, so a new test's failure cannot be told from any other; "
                "give --repro, or a check with `junit`"
            )
        return PhaseResult.GOOD

    def _test_suites(self) -> list[int]:
        """Returns the suites that were seen to start a test runner."""
        return sorted({run.command for run in self._fix.runs if run.tests} - {REPRO})

    def _write_test(self) -> PhaseResult:
        opened = self._fix.opened
        lines = [opened.commands[n].line for n in (self._test_suites() if opened.finds_repro else [REPRO])]
        return self._let_agent_write(AgentRole.TEST, prompts.for_test(lines, not opened.finds_repro))

    def _write_fix(self) -> PhaseResult:
        repro, *suites = (command.line for command in self._fix.opened.commands)
        return self._let_agent_write(AgentRole.FIX, prompts.for_fix(repro, suites))

    def _reproduce(self) -> PhaseResult:
        tried = {run.tree for run in self._fix.runs if run.stage is Stage.BASELINE}
        if self._tree.digest.hex() in tried:  # a retry could mistake a flaky failure for the bug
            return self._try_again(judge(self._fix, None))
        with self._copy() as copy:
            runner = self._new_runner(copy)
            if self._fix.opened.finds_repro:
                self._log(ReproFound(fix=self._fix.opened.fix, suite=self._failing_suite(runner)))
            stages.take_baseline(runner, self._start.tree, self._tree)
        if stages.is_reproduced(runner):
            self._accepted, self._failure = self._tree, None
            return PhaseResult.GOOD
        return self._try_again(judge(self._fix, None))

    def _failing_suite(self, runner: StageRunner) -> int:
        """Returns the suite in which the new tests fail, or else one whose baseline will say why not."""
        suites = self._test_suites()
        if len(suites) == 1 or self._tree.digest == self._start.tree.digest:
            return suites[0]
        broken = []
        for suite in suites:
            seen = runner.probe(suite, self._tree)
            if seen.tests and seen.tests.failed:
                return suite
            if not seen.passed and seen.failure != "no tests ran":
                broken.append(suite)
        return (broken or suites)[0]
