"""Runs a supervised repair. An agent writes the test and the fix; only runs decide whether they count."""

from collections.abc import Callable
from typing import Protocol

from proofrund.fix import messages, stages
from proofrund.fix.change import names
from proofrund.fix.comparison import how_it_failed
from proofrund.fix.index import Fix
from proofrund.fix.phases import FIRST, UNDER_WAY, Phase, PhaseResult, after
from proofrund.fix.records import REPRO, FixStep, Stage
from proofrund.fix.repair.agents import Agent, AgentError
from proofrund.fix.repair.presets import commands_of
from proofrund.fix.repair.prompts import prompt
from proofrund.fix.rules import Judgement, VerdictRule
from proofrund.fix.stage_runner import RunListener, StageRunner
from proofrund.fix.verdict import judge
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import CancelledError, ProofRunError
from proofrund.kernel.fingerprint.tree import Node, Snapshot
from proofrund.kernel.host.process import Caller
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.text import some_of
from proofrund.kernel.worktree import Project

_EVIDENCE_BYTES = 6000


class RepairListener(RunListener, Protocol):
    """Is told of each phase as well as each run, and keeps the output that explains a failure."""

    failure_output: bytes

    def stepped(self, step: FixStep) -> None: ...


class Drive:
    """Takes one repair through its phases."""

    def __init__(
        self,
        project: Project,
        fix: Fix,
        start: Snapshot,
        job: messages.FixDrive,
        caller: Caller,
        listener: RepairListener,
    ) -> None:
        self.transcripts: dict[str, bytes] = {}
        """Each agent's prompt and output, by file name in the evidence package."""
        self._project = project
        self._fix = fix
        self._start = start
        self._job = job
        self._caller = caller
        self._listener = listener
        self._agent = Agent(project, fix.opened, commands_of(job.agent).editing, job.agent_timeout, caller)
        self._tree: Node = start.tree
        self._accepted: Node = start.tree
        """The tree that each try starts from, so it inherits no reasoning or stray files of a failed one."""
        self._patched: str | None = None
        self._repairs_left = job.max_repairs
        self._reasons: list[str] = []
        self._discarded: list[bytes] = []
        self._last_discarded: list[bytes] = []

    def run(self) -> None:
        """Runs the phases until the repair ends. Its last step in the log says how, even after an error."""
        actions: dict[Phase, Callable[[], PhaseResult]] = {
            Phase.SUITES: self._run_suites,
            Phase.WRITING_TEST: lambda: self._let_agent_write(tests=True),
            Phase.REPRODUCING: self._reproduce,
            Phase.WRITING_FIX: lambda: self._let_agent_write(tests=False),
            Phase.VERIFYING: self._verify,
        }
        phase, note = FIRST, ""
        try:
            while phase in UNDER_WAY:
                self._step(phase)
                try:
                    phase = after(phase, actions[phase]())
                except (ProofRunError, OSError) as error:
                    phase, note = after(phase, PhaseResult.BLOCKED), str(error)
        except CancelledError:
            self._step(Phase.INTERRUPTED)
            raise
        self._step(phase, note)

    def _step(self, phase: Phase, note: str = "") -> None:
        """Logs and announces that the repair has reached `phase`."""
        if phase is Phase.VERIFYING:
            self._patched = self._tree.digest.hex()
        step = FixStep(
            fix=self._fix.opened.fix,
            phase=phase,
            note=note,
            discarded=names(self._discarded),
            patched=self._patched,
        )
        self._discarded = []
        self._fix.steps.append(step)
        self._project.worktree.log.append(step, may_start_over=False)
        self._project.worktree.on_change()
        self._listener.stepped(step)

    def _new_runner(self, copy: ResettableCopy) -> StageRunner:
        self._listener.failure_output = b""
        return StageRunner(self._project, self._fix, None, copy, 0, self._caller, self._listener)

    def _copy(self) -> ResettableCopy:
        return ResettableCopy(self._project, archive_of(self._project), self._job.sandbox, self._caller.env)

    def _run_suites(self) -> PhaseResult:
        with self._copy() as copy:
            copy.holding(self._tree)  # raises if no sandbox is available, before any agent starts
            runner = self._new_runner(copy)
            for command in range(REPRO + 1, len(self._fix.opened.commands)):
                run = runner.run(Stage.ORIGINAL, command, self._tree)
                if not run.passed and not run.ran_no_test:
                    self._listener.failure_output = self._project.worktree.log.stored(run.output) or b""
                    raise ProofRunError(f"suite {command} is red before any change: {how_it_failed(run)}")
        return PhaseResult.GOOD

    def _let_agent_write(self, tests: bool) -> PhaseResult:
        lines = [command.line for command in self._fix.opened.commands]
        output = self._listener.failure_output[-_EVIDENCE_BYTES:].decode(errors="replace")
        prompt_text = prompt(tests, self._job.bug, lines, self._reasons, output)
        name = f"agent/{len(self.transcripts) // 2 + 1}"
        redactor = redactor_in(self._caller.cwd, self._caller.env)
        self.transcripts[f"{name}-prompt.txt"] = redactor.output(prompt_text.encode())
        try:
            self._tree, self._discarded, agent_output = self._agent.write(prompt_text, self._accepted, tests)
        except AgentError as error:
            self._listener.failure_output = b""
            self.transcripts[f"{name}-own-words.txt"] = _with_disclaimer(error.output)
            raise
        self.transcripts[f"{name}-own-words.txt"] = _with_disclaimer(agent_output)
        self._last_discarded = self._discarded
        return PhaseResult.GOOD

    def _reproduce(self) -> PhaseResult:
        tried = {run.tree for run in self._fix.runs if run.stage is Stage.BASELINE}
        if self._tree.digest.hex() in tried:  # a retry could mistake a flaky failure for the bug
            return self._try_again(judge(self._fix, None))
        with self._copy() as copy:
            runner = self._new_runner(copy)
            stages.take_baseline(runner, self._start.tree, self._tree)
        if stages.is_reproduced(runner):
            self._accepted, self._reasons = self._tree, []
            return PhaseResult.GOOD
        return self._try_again(judge(self._fix, None))

    def _verify(self) -> PhaseResult:
        with self._copy() as copy:
            checked = stages.check(self._new_runner(copy), self._start.head, self._tree, messages.FixCheck())
        judgement = judge(self._fix, checked)
        if all(reason.rule is VerdictRule.NO_SUITE for reason in judgement.reasons):  # no agent can fix that
            return PhaseResult.GOOD
        return self._try_again(judgement)

    def _try_again(self, judgement: Judgement) -> PhaseResult:
        """Saves the reasons for the next prompt, and uses up one retry."""
        self._reasons = [reason.text for reason in judgement.reasons]
        if self._last_discarded:
            self._reasons.append(f"changes to {some_of(names(self._last_discarded))} were discarded")
        self._repairs_left -= 1
        return PhaseResult.RETRY if self._repairs_left >= 0 else PhaseResult.EXHAUSTED


def _with_disclaimer(output: bytes) -> bytes:
    return b"The agent's own words follow. They are no evidence, and had no part in the verdict.\n\n" + output
