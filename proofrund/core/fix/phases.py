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


class Result(Enum):
    GOOD = auto()
    RETRY = auto()
    """Not good, and a repair is left."""
    EXHAUSTED = auto()
    BLOCKED = auto()


FIRST = Phase.SUITES
TRANSITIONS = {
    (Phase.SUITES, Result.GOOD): Phase.WRITING_TEST,
    (Phase.WRITING_TEST, Result.GOOD): Phase.REPRODUCING,
    (Phase.REPRODUCING, Result.GOOD): Phase.WRITING_FIX,
    (Phase.REPRODUCING, Result.RETRY): Phase.WRITING_TEST,
    (Phase.REPRODUCING, Result.EXHAUSTED): Phase.GAVE_UP,
    (Phase.WRITING_FIX, Result.GOOD): Phase.VERIFYING,
    (Phase.VERIFYING, Result.GOOD): Phase.FINISHED,
    (Phase.VERIFYING, Result.RETRY): Phase.WRITING_FIX,
    (Phase.VERIFYING, Result.EXHAUSTED): Phase.GAVE_UP,
}
UNDER_WAY = frozenset(phase for phase, _ in TRANSITIONS)


def after(phase: Phase, result: Result) -> Phase:
    return Phase.BLOCKED if result is Result.BLOCKED else TRANSITIONS[phase, result]
