"""The stages of a supervised repair, as a table of transitions. Where it ends says nothing of its verdict."""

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
    """Not good, and a repair is left."""
    EXHAUSTED = auto()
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
