"""Tries each attempt against the whole check, with control runs before and after."""

import os
from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from itertools import compress

from proofrund.canary.attempts import OUT_OF_BUDGET, Attempt, Findings, Mode, Outcome, Tried
from proofrund.canary.judging import RunSummary, judge_failure
from proofrund.canary.mutant_runner import BudgetEndedError, MutantRunner, file_in
from proofrund.canary.no_op_edits import NoOpEdits, last_line
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.host.files import contents
from proofrund.kernel.runner.results.outcomes import obstacle
from proofrund.kernel.runner.run import ObservedRun
from proofrund.kernel.sources.uses import How, emptied
from proofrund.kernel.text import some_of, storable

CONTROL_FAILED = "the control failed"


def try_all(runner: MutantRunner, mode: Mode, attempts: Sequence[Attempt]) -> Findings:
    """Runs the controls, then every attempt, then confirms that the check is not flaky."""
    runner.refuse_if_unsafe()
    findings = partial(Findings, mode=mode, found=len(attempts))
    # Controls run in parallel, as attempts do. Otherwise a clash over a port would look like a catch.
    controls = runner.each(range(min(runner.jobs, len(attempts))), lambda _: _control(runner), "control")
    if failed := next((seen for seen in controls if seen and not seen.passed), None):
        together = f", run {len(controls)} at a time" if len(controls) > 1 else ""
        problem = f"the check fails with nothing broken{together} ({_how_it_failed(failed)})"
        return findings(skipped={CONTROL_FAILED: len(attempts)}, problem=problem)
    if not all(controls) or not (control := controls[0]):
        return findings(skipped={OUT_OF_BUDGET: len(attempts)})
    if harness := _harness(runner, control, {attempt.file for attempt in attempts}):
        attempts = [attempt for attempt in attempts if attempt.file not in harness]
        findings = partial(findings, found=len(attempts))
        if not attempts:
            return findings(problem=f"only the check's own script has changed: {storable(harness[0])}")
    no_op_edits = NoOpEdits(runner)
    results = runner.each(attempts, partial(_try, runner, control, no_op_edits))
    tried = tuple(filter(None, results))
    if left := len(attempts) - len(tried):
        return findings(tried=tried, skipped={OUT_OF_BUDGET: left})
    caught = [attempt for attempt, one in zip(attempts, tried, strict=True) if one.outcome is Outcome.CAUGHT]
    if caught:
        return findings(tried=tried, problem=_reliability_problem(runner, control, no_op_edits, caught[0]))
    return findings(
        tried=tried,
        problem=_reliability_problem(runner, control, no_op_edits, None) if no_op_edits.failed else None,
    )


def _control(runner: MutantRunner) -> ObservedRun:
    with runner.control() as run:
        return run.seen


def _harness(runner: MutantRunner, control: ObservedRun, files: set[bytes]) -> list[bytes]:
    """Returns those of `files` that are the check itself, so that breaking them would fail any check.

    Such a file ran as a script that no test started, and the check passes if it does nothing.
    """
    mains = {use.path.encode() for use in control.uses if use.how in (How.SCRIPT, How.PROGRAM)}
    scripts = sorted(files & mains)

    def passes_without(script: bytes) -> bool:
        with runner.run({script: emptied(file_in(runner.project, runner.tree, script))}) as run:
            return run.seen.passed

    passed = runner.each(scripts, passes_without, "control") if scripts else []
    return list(compress(scripts, passed))


def _try(runner: MutantRunner, control: ObservedRun, no_op_edits: NoOpEdits, attempt: Attempt) -> Tried:
    """Runs the check on one attempt and returns the outcome."""
    content, original = attempt.content(), _original_digest(runner, attempt.file)
    if content is None or sha256(content).digest() == original:
        return attempt.ended(Outcome.NO_OP)
    with runner.run({attempt.file: content}) as run:
        if (seen := run.seen).passed:
            left = run.read(attempt.file)
            undone = left is not None and (
                sha256(left).digest() == original
                or (attempt.remains and not attempt.remains(run.path(attempt.file)))
            )
            return attempt.ended(Outcome.UNDONE if undone else Outcome.SURVIVED)
    if seen.results_problem:
        return attempt.ended(Outcome.BROKE, seen.results_problem)
    if seen.exit_code == 0:  # runner hooks report failures that never reach the check's output
        with runner.run({attempt.file: content}, thorough=False) as ordinary:
            if ordinary.seen.passed:
                return attempt.ended(Outcome.SURVIVED, "the check hides how its tests end")
    outcome, note = judge_failure(_summary(control), _summary(seen), os.fsdecode(attempt.file))
    if outcome is Outcome.CAUGHT and (other_cause := no_op_edits.other_cause(attempt, seen)):
        return attempt.ended(Outcome.BROKE, other_cause)
    return attempt.ended(outcome, note)


def _summary(seen: ObservedRun) -> RunSummary:
    return RunSummary(seen.exit_code, seen.failure, seen.output, seen.tests)


def _original_digest(runner: MutantRunner, file: bytes) -> bytes:
    if leaf := Lookup(runner.tree).leaf(file):
        return leaf[1:]
    return sha256(contents(runner.project.worktree.root + b"/" + file) or b"").digest()


def _reliability_problem(
    runner: MutantRunner, control: ObservedRun, no_op_edits: NoOpEdits, caught: Attempt | None
) -> str | None:
    """Repeats a catch and the control, and returns why the findings are unreliable, or None.

    A check that fails by chance, or on every run after its first, would seem to catch things.
    """
    try:
        if caught and _try(runner, control, no_op_edits, caught).outcome is not Outcome.CAUGHT:
            return "the check is flaky: it did not repeat a catch"
        if not (again := _control(runner)).passed:
            return f"the check is flaky: it passed, then failed with nothing broken ({_how_it_failed(again)})"
    except BudgetEndedError:
        return f"{OUT_OF_BUDGET} before a catch could be confirmed"
    return (
        None if caught else "the check fails on a change that alters no behaviour, so no failure was a catch"
    )


def _how_it_failed(seen: ObservedRun) -> str:
    if seen.tests and seen.tests.failed:
        return f"failed: {some_of(seen.tests.failed)}"
    if seen.results_problem:
        return seen.results_problem
    cause = obstacle(seen.exit_code, seen.output, seen.tests) or seen.failure or last_line(seen)
    return f"exit {seen.exit_code}" + (f": {cause}" if cause else "")
