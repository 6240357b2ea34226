"""Runs the loop that repairs and tasks share. An agent does the work; only runs decide whether it counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Protocol

from proofrund.fix import messages, stages
from proofrund.fix.change import names
from proofrund.fix.index import Fix
from proofrund.fix.messages import Assignment
from proofrund.fix.phases import FIRST, UNDER_WAY, Phase, PhaseResult, Transitions, after
from proofrund.fix.records import FixStep, ReproFound
from proofrund.fix.repair import prompts
from proofrund.fix.repair.agents import Agent, AgentError, AgentRole, Work
from proofrund.fix.repair.presets import commands_of
from proofrund.fix.rules import Judgement, VerdictRule
from proofrund.fix.stage_runner import RunListener, StageRunner
from proofrund.fix.verdict import judge
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import CancelledError, ProofRunError
from proofrund.kernel.fingerprint.tree import FOLDER, Lookup, Node, Snapshot, differences
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.results.outcomes import plain_text
from proofrund.kernel.scratch.diffs import Version, text_diffs
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.text import some_of
from proofrund.kernel.worktree import Project

_EVIDENCE_BYTES = 6000
_DIFF_BYTES = 20_000


class RepairListener(RunListener, Protocol):
    """Is told of each phase as well as each run, and keeps the output that explains a failure."""

    failure_output: bytes

    def stepped(self, step: FixStep) -> None: ...


class Drive(ABC):
    """Takes an agent's work through its phases. A subclass says which phases, and what the agent is asked."""

    transitions: Transitions
    heading: str
    """What the prompts call the assignment's text."""
    command_name: str

    def __init__(
        self,
        project: Project,
        fix: Fix,
        start: Snapshot,
        job: Assignment,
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
        self._agent = Agent(project, fix.opened, commands_of(job.agent), job.agent_timeout, caller)
        self._tree: Node = start.tree
        self._accepted: Node = start.tree
        """The tree that each try starts from, so it inherits no reasoning or stray files of a failed one."""
        self._patched: str | None = None
        self._repairs_left = job.max_repairs
        self._instructions = ""
        self._failure: prompts.Failure | None = None
        self._unreported: Work | None = None
        """The work of the previous phase's agent, until a step has recorded it."""
        self._last_discarded: list[bytes] = []

    @abstractmethod
    def _actions(self) -> Mapping[Phase, Callable[[], PhaseResult]]:
        """Returns what to do in each phase, besides verifying and diagnosing."""

    def run(self) -> None:
        """Runs the phases until the work ends. Its last step in the log says how, even after an error."""
        actions = {Phase.VERIFYING: self._verify, Phase.DIAGNOSING: self._diagnose, **self._actions()}
        phase, note = FIRST, ""
        try:
            while phase in UNDER_WAY:
                self._step(phase)
                try:
                    phase = after(phase, actions[phase](), self.transitions)
                except (ProofRunError, OSError) as error:
                    phase, note = after(phase, PhaseResult.BLOCKED), str(error)
        except CancelledError:
            self._step(Phase.INTERRUPTED)
            raise
        self._step(phase, note)

    def _step(self, phase: Phase, note: str = "") -> None:
        """Logs and announces that the work has reached `phase`."""
        if phase is Phase.VERIFYING:
            self._patched = self._tree.digest.hex()
        work, self._unreported = self._unreported, None
        is_judged = phase in (Phase.REPRODUCING, Phase.VERIFYING)
        step = FixStep(
            fix=self._fix.opened.fix,
            phase=phase,
            note=note,
            discarded=names(work.discarded if work else ()),
            patched=self._patched,
            agent_risks=prompts.risks_in(work.reply) if work and is_judged else "",
        )
        self._log(step)
        self._listener.stepped(step)

    def _log(self, entry: FixStep | ReproFound) -> None:
        self._fix.add_progress(entry)
        self._project.worktree.log.append(entry, may_start_over=False)
        self._project.worktree.on_change()

    def _new_runner(self, copy: ResettableCopy) -> StageRunner:
        self._listener.failure_output = b""
        return StageRunner(self._project, self._fix, None, copy, 0, self._caller, self._listener)

    def _copy(self) -> ResettableCopy:
        project, for_containers = self._project, self._fix.opened.is_all_in_containers
        return ResettableCopy(
            project, archive_of(project), self._job.sandbox, self._caller.env, for_containers
        )

    def _let_agent_write(self, role: AgentRole, instructions: str) -> PhaseResult:
        self._instructions = instructions
        prompt = prompts.to_edit(instructions, self._subject(), self._failure)
        try:
            work = self._ask(role, prompt, self._accepted)
        except AgentError:
            self._listener.failure_output = b""
            raise
        self._tree, self._last_discarded = work.tree, work.discarded
        return PhaseResult.GOOD

    def _diagnose(self) -> PhaseResult:
        """Has a fresh agent explain the last failure. If it cannot, the next try has the evidence alone."""
        assert self._failure
        prompt = prompts.to_diagnose(self._instructions, self._subject(), self._failure, self._diff())
        with suppress(AgentError):
            reply = self._ask(AgentRole.DIAGNOSIS, prompt, self._tree).reply
            self._failure = self._failure._replace(diagnosis=reply[-_EVIDENCE_BYTES:])
        return PhaseResult.GOOD

    def _subject(self) -> str:
        return prompts.section(self.heading, self._job.text)

    def _ask(self, role: AgentRole, prompt: str, start: Node) -> Work:
        """Runs an agent, and keeps its prompt and output for the evidence package."""
        name = f"agent/{len(self.transcripts) // 2 + 1}"
        redactor = redactor_in(self._caller.cwd, self._caller.env)
        self.transcripts[f"{name}-prompt.txt"] = redactor.output(prompt.encode())
        try:
            self._unreported = work = self._agent.run(role, prompt, start)
        except AgentError as error:
            self.transcripts[f"{name}-own-words.txt"] = _with_disclaimer(error.output)
            raise
        self.transcripts[f"{name}-own-words.txt"] = _with_disclaimer(work.output)
        return work

    def _diff(self) -> str:
        """Returns the start of the last try's diff."""
        archive = archive_of(self._project)
        paths = [path for _, path in differences(self._accepted, self._tree)]
        before, after = (
            {
                path: Version(leaf[:1], archive.read(path, leaf))
                for path in paths
                if (leaf := files.leaf(path)) and leaf[:1] != FOLDER
            }
            for files in (Lookup(self._accepted), Lookup(self._tree))
        )
        return b"".join(text_diffs(before, after).values())[:_DIFF_BYTES].decode(errors="replace")

    def _verify(self) -> PhaseResult:
        with self._copy() as copy:
            checked = stages.check(self._new_runner(copy), self._start.head, self._tree, messages.FixCheck())
        judgement = judge(self._fix, checked)
        if all(reason.rule is VerdictRule.NO_SUITE for reason in judgement.reasons):  # no agent can fix that
            return PhaseResult.GOOD
        return self._try_again(judgement)

    def _try_again(self, judgement: Judgement) -> PhaseResult:
        """Saves the evidence for the next prompts, and uses up one retry."""
        reasons = [reason.text for reason in judgement.reasons]
        if self._last_discarded:
            reasons.append(f"changes to {some_of(names(self._last_discarded))} were discarded")
        self._failure = prompts.Failure(reasons, plain_text(self._listener.failure_output[-_EVIDENCE_BYTES:]))
        self._repairs_left -= 1
        return PhaseResult.RETRY if self._repairs_left >= 0 else PhaseResult.EXHAUSTED


def _with_disclaimer(output: bytes) -> bytes:
    return b"The agent's own words follow. They are no evidence, and had no part in the verdict.\n\n" + output
