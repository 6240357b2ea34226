"""Defines the phases of a supervised repair or task, and the transitions between them.

In a repair, the suites must pass first. An agent then writes a test, which must reproduce the bug, and a fix,
which is verified. In a task, an agent makes one change, which must pass the gate. Rejected work is diagnosed
and done again until the retries run out. Any phase can end in BLOCKED. The last phase does not determine the
verdict, which is derived from the runs.
"""

from collections.abc import Mapping
from enum import Enum, StrEnum, auto


class Phase(StrEnum):
    SUITES = "running the suites"
    WRITING_TEST = "writing the test"
    REPRODUCING = "reproducing"
    DIAGNOSING_TEST = "diagnosing the test"
    WRITING_FIX = "writing the fix"
    VERIFYING = "verifying"
    DIAGNOSING = "diagnosing"
    WORKING = "working on the task"
    FINISHED = "finished"
    GAVE_UP = "gave up"
    BLOCKED = "blocked"
    INTERRUPTED = "interrupted"


class PhaseResult(Enum):
    GOOD = auto()
    RETRY = auto()
    """The phase failed, and a retry is left."""
    EXHAUSTED = auto()
    """The phase failed, and no retry is left."""
    BLOCKED = auto()


Transitions = Mapping[tuple[Phase, PhaseResult], Phase]

FIRST = Phase.SUITES
_VERDICTS: Transitions = {
    (Phase.VERIFYING, PhaseResult.GOOD): Phase.FINISHED,
    (Phase.VERIFYING, PhaseResult.RETRY): Phase.DIAGNOSING,
    (Phase.VERIFYING, PhaseResult.EXHAUSTED): Phase.GAVE_UP,
}
TRANSITIONS: Transitions = {
    (Phase.SUITES, PhaseResult.GOOD): Phase.WRITING_TEST,
    (Phase.WRITING_TEST, PhaseResult.GOOD): Phase.REPRODUCING,
    (Phase.REPRODUCING, PhaseResult.GOOD): Phase.WRITING_FIX,
    (Phase.REPRODUCING, PhaseResult.RETRY): Phase.DIAGNOSING_TEST,
    (Phase.REPRODUCING, PhaseResult.EXHAUSTED): Phase.GAVE_UP,
    (Phase.DIAGNOSING_TEST, PhaseResult.GOOD): Phase.WRITING_TEST,
    (Phase.WRITING_FIX, PhaseResult.GOOD): Phase.VERIFYING,
    (Phase.DIAGNOSING, PhaseResult.GOOD): Phase.WRITING_FIX,
    **_VERDICTS,
}
SCENARIO_TRANSITIONS: Transitions = {**TRANSITIONS, (Phase.SUITES, PhaseResult.GOOD): Phase.REPRODUCING}
TASK_TRANSITIONS: Transitions = {
    (Phase.SUITES, PhaseResult.GOOD): Phase.WORKING,
    (Phase.WORKING, PhaseResult.GOOD): Phase.VERIFYING,
    (Phase.DIAGNOSING, PhaseResult.GOOD): Phase.WORKING,
    **_VERDICTS,
}
UNDER_WAY = frozenset(phase for phase, _ in (*TRANSITIONS, *TASK_TRANSITIONS))


def after(phase: Phase, result: PhaseResult, transitions: Transitions = TRANSITIONS) -> Phase:
    return Phase.BLOCKED if result is PhaseResult.BLOCKED else transitions[phase, result]
