"""Decides from a canary's findings whether the check can fail."""

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from proofrund.canary.attempts import OUT_OF_BUDGET, Findings, Outcome
from proofrund.kernel.text import counted


class Verdict(StrEnum):
    CAN_FAIL = "CAN FAIL"
    DEAD = "DEAD"
    CANNOT_TELL = "CANNOT TELL"


EXIT_CODES = {Verdict.CAN_FAIL: 0, Verdict.DEAD: 1, Verdict.CANNOT_TELL: 2}


class DeadCount(msgspec.Struct, frozen=True):
    """How the number of dead tests compares with `--expect-dead`."""

    expected: int
    holds: bool | None
    """None if it cannot tell."""
    reason: str

    @property
    def exit_code(self) -> int:
        return {True: 0, False: 1, None: 2}[self.holds]


def count_dead(findings: Findings, expected: int, min_caught: float = 0) -> DeadCount:
    """Compares the dead tests with a known count. A check that is judged as a whole counts as one test.

    Fewer do not hold either, since the slack would hide the next test that dies.
    """
    others = replace(findings, dead_tests=())
    verdict, reason = decide(others)
    dead = len(findings.dead_tests) if findings.mode == "dbt" else int(verdict is Verdict.DEAD)
    found = f"{counted(dead, 'dead test')}, "
    if dead > expected:
        return DeadCount(expected, False, f"{found}more than the {expected} expected")
    if verdict is Verdict.CANNOT_TELL:
        return DeadCount(expected, None, f"the dead tests cannot be counted: {reason}")
    if dead < expected:
        return DeadCount(expected, False, f"{found}fewer than the {expected} expected; lower --expect-dead")
    verdict, reason = decide(others, min_caught)
    if min_caught and verdict is Verdict.DEAD:
        return DeadCount(expected, False, f"{found}as expected, but {reason}")
    return DeadCount(expected, True, f"{found}as expected")


def decide(findings: Findings, min_caught: float = 0) -> tuple[Verdict, str]:
    """Returns the verdict and its reason. Only attempts that were caught or survived count in the score."""
    caught = len(findings.having(Outcome.CAUGHT))
    scored = caught + len(findings.having(Outcome.SURVIVED))
    score = f"caught {caught} of {scored}"
    if findings.problem:
        return Verdict.CANNOT_TELL, findings.problem
    if left := findings.skipped.get(OUT_OF_BUDGET):
        return Verdict.CANNOT_TELL, f"{OUT_OF_BUDGET} with {counted(left, 'attempt')} untried; {score}"
    if findings.dead_tests:
        return Verdict.DEAD, f"{counted(len(findings.dead_tests), 'test')} cannot fail"
    if findings.unsettled_tests:
        return Verdict.CANNOT_TELL, f"{counted(len(findings.unsettled_tests), 'test')} could not be tried"
    if not scored:
        return Verdict.CANNOT_TELL, "no attempt put the check to the test"
    if not caught:
        return Verdict.DEAD, score
    if caught / scored < min_caught:
        return Verdict.DEAD, f"{score}, below --min-caught {min_caught:g}"
    return Verdict.CAN_FAIL, score
