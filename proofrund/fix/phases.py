"""Defines the phases of a supervised repair, and the transitions between them.

The suites must pass first. An agent then writes a test, which must reproduce the bug, and a fix, which is
verified. A rejected test or fix is written again until the retries run out. Any phase can end in BLOCKED. The
last phase does not determine the verdict, which is derived from the runs.
"""

from enum import Enum, StrEnum, auto


class Phase(StrEnum):
    SUITES = "running the suites"
    WRITING_TEST = "writing the test"
    REPRODUCING = "reproducing"
    WRITING_FIX = "writing the fix"
    VERIFYING = "verifying"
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


FIRST = Phase.SUITES
TRANSITIONS = {
    (Phase.SUITES, PhaseResult.GOOD): Phase.WRITING_TEST,
    (Phase.WRITING_TEST, PhaseResult.GOOD): Phase.REPRODUCING,
    (Phase.REPRODUCING, PhaseResult.GOOD): Phase.WRITING_FIX,
    (Phase.REPRODUCING, PhaseResult.RETRY): Phase.WRITING_TEST,
    (Phase.REPRODUCING, PhaseResult.EXHAUSTED): Phase.GAVE_UP,
    (Phase.WRITING_FIX, PhaseResult.GOOD): Phase.VERIFYING,
    (Phase.VERIFYING, PhaseResult.GOOD): Phase.FINISHED,
    (Phase.VERIFYING, PhaseResult.RETRY): Phase.WRITING_FIX,
    (Phase.VERIFYING, PhaseResult.EXHAUSTED): Phase.GAVE_UP,
}
UNDER_WAY = frozenset(phase for phase, _ in TRANSITIONS)


def after(phase: Phase, result: PhaseResult) -> Phase:
    return Phase.BLOCKED if result is PhaseResult.BLOCKED else TRANSITIONS[phase, result]
