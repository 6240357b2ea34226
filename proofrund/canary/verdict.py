"""Decides from a canary's findings whether the check can fail."""

from enum import StrEnum

from proofrund.canary.attempts import OUT_OF_BUDGET, Findings, Outcome
from proofrund.kernel.text import counted


class Verdict(StrEnum):
    CAN_FAIL = "CAN FAIL"
    DEAD = "DEAD"
    CANNOT_TELL = "CANNOT TELL"


EXIT_CODES = {Verdict.CAN_FAIL: 0, Verdict.DEAD: 1, Verdict.CANNOT_TELL: 2}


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
