"""Trying each attempt against the check as a whole, between control runs."""

import os
from collections.abc import Sequence
from functools import partial
from hashlib import sha256

from proofrund.core.canary.attempts import OUT_OF_BUDGET, Attempt, Findings, Mode, Outcome, Tried
from proofrund.core.canary.judging import Ran, judge_failure
from proofrund.core.results import obstacle
from proofrund.core.text import some_of
from proofrund.core.tree import Lookup
from proofrund.service.canary.dbt import guard
from proofrund.service.canary.placebos import Placebos, last_line
from proofrund.service.canary.rig import BudgetEndedError, Rig
from proofrund.service.observation import Observed
from proofrund.system.files import contents

CONTROL_FAILED = "the control failed"


def try_all(rig: Rig, mode: Mode, attempts: Sequence[Attempt]) -> Findings:
    guard.refuse_calls_in(rig.recipe.argv, rig.text_of)
    findings = partial(Findings, mode=mode, found=len(attempts))
    # As many at once as there will be attempts: a check that cannot share a port would "catch" them all.
    controls = rig.each(range(min(rig.jobs, len(attempts))), lambda _: _control(rig), "control")
    if failed := next((seen for seen in controls if seen and not seen.passed), None):
        together = f", run {len(controls)} at a time" if len(controls) > 1 else ""
        problem = f"the check fails with nothing broken{together} ({_how_it_failed(failed)})"
        return findings(skipped={CONTROL_FAILED: len(attempts)}, problem=problem)
    if not all(controls) or not (control := controls[0]):
        return findings(skipped={OUT_OF_BUDGET: len(attempts)})
    placebos = Placebos(rig)
    results = rig.each(attempts, partial(_try, rig, control, placebos))
    tried = tuple(filter(None, results))
    if left := len(attempts) - len(tried):
        return findings(tried=tried, skipped={OUT_OF_BUDGET: left})
    caught = [attempt for attempt, one in zip(attempts, tried, strict=True) if one.outcome is Outcome.CAUGHT]
    if caught:
        return findings(tried=tried, problem=_doubt(rig, control, placebos, caught[0]))
    return findings(tried=tried, problem=_doubt(rig, control, placebos, None) if placebos.failed else None)


def _control(rig: Rig) -> Observed:
    with rig.control() as run:
        return run.seen


def _try(rig: Rig, control: Observed, placebos: Placebos, attempt: Attempt) -> Tried:
    content, original = attempt.content(), _original_digest(rig, attempt.file)
    if content is None or sha256(content).digest() == original:
        return attempt.ended(Outcome.NO_OP)
    with rig.run({attempt.file: content}) as run:
        if (seen := run.seen).passed:
            left = run.read(attempt.file)
            undone = left is not None and (
                sha256(left).digest() == original
                or (attempt.remains and not attempt.remains(run.path(attempt.file)))
            )
            return attempt.ended(Outcome.UNDONE if undone else Outcome.SURVIVED)
    if seen.results_problem:
        return attempt.ended(Outcome.BROKE, seen.results_problem)
    if seen.exit_code == 0:  # hooks hear of failures that never reach the check's output
        with rig.run({attempt.file: content}, thorough=False) as ordinary:
            if ordinary.seen.passed:
                return attempt.ended(Outcome.SURVIVED, "the check hides how its tests end")
    outcome, note = judge_failure(_ran(control), _ran(seen), os.fsdecode(attempt.file))
    if outcome is Outcome.CAUGHT and (excuse := placebos.excuse(attempt, seen)):
        return attempt.ended(Outcome.BROKE, excuse)
    return attempt.ended(outcome, note)


def _ran(seen: Observed) -> Ran:
    return Ran(seen.exit_code, seen.failure, seen.output, seen.tests)


def _original_digest(rig: Rig, file: bytes) -> bytes:
    if leaf := Lookup(rig.tree).leaf(file):
        return leaf[1:]
    return sha256(contents(rig.project.worktree.root + b"/" + file) or b"").digest()


def _doubt(rig: Rig, control: Observed, placebos: Placebos, caught: Attempt | None) -> str | None:
    """A check that fails by chance, or ever after its first run, would seem to catch things."""
    try:
        if caught and _try(rig, control, placebos, caught).outcome is not Outcome.CAUGHT:
            return "the check is flaky: it did not repeat a catch"
        if not (again := _control(rig)).passed:
            return f"the check is flaky: it passed, then failed with nothing broken ({_how_it_failed(again)})"
    except BudgetEndedError:
        return f"{OUT_OF_BUDGET} before a catch could be confirmed"
    return (
        None if caught else "the check fails on a change that alters no behaviour, so no failure was a catch"
    )


def _how_it_failed(seen: Observed) -> str:
    if seen.tests and seen.tests.failed:
        return f"failed: {some_of(seen.tests.failed)}"
    if seen.results_problem:
        return seen.results_problem
    cause = obstacle(seen.exit_code, seen.output, seen.tests) or seen.failure or last_line(seen)
    return f"exit {seen.exit_code}" + (f": {cause}" if cause else "")
