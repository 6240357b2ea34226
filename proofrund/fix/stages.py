"""Decides which commands run on which version of the code, and in which order.

First comes the baseline: the repro must fail on the unfixed source. `check` then runs every command on the
fixed code. If tests have changed, the old ("frozen") tests are run on the new source. Last, the source is
reverted, and the repro must fail again. A control run of the fixed code in the scratch copy shows whether a
failure there is caused by the copy itself.
"""

from msgspec.structs import replace

from proofrund.fix import task_stages
from proofrund.fix.change import Change, names
from proofrund.fix.comparison import results
from proofrund.fix.messages import FixCheck
from proofrund.fix.records import REPRO, FixChecked, Generality, Stage
from proofrund.fix.role_experiments import survey, unclear_files
from proofrund.fix.rules import PARTIAL, VERIFIED, VerdictRule
from proofrund.fix.stage_runner import StageRunner
from proofrund.fix.verdict import (
    baseline_attempt,
    is_settled,
    judge,
    to_freeze,
    why_left_out,
    why_not_the_bug,
)
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import Node, differences
from proofrund.kernel.log.entry import Fingerprint


def take_baseline(runner: StageRunner, unfixed: Node, now: Node) -> None:
    """Runs the repro on the unfixed source with the current tests, then the suites if it shows the bug.

    If the tests have changed, every command is then also run on the unfixed code with its original tests.
    """
    opened = runner.fix.opened
    survey(runner, unfixed, now)
    for number, baseline in enumerate(_baselines(_change(runner, unfixed, now))):
        if number:
            runner.start_new_attempt()
        runner.archive.keep(baseline)
        if not why_not_the_bug(runner.fix, runner.run(Stage.BASELINE, REPRO, baseline)):
            break
    else:
        return
    for command in range(REPRO + 1, len(opened.commands)):
        runner.run(Stage.BASELINE, command, baseline)
    if baseline.digest != unfixed.digest:
        for command in range(len(opened.commands)):
            runner.run(Stage.ORIGINAL, command, unfixed)


def _change(runner: StageRunner, old: Node, new: Node) -> Change:
    return Change(old, new, runner.fix.opened, runner.archive, runner.observer.observations())


def _baselines(change: Change) -> list[Node]:
    """Returns the trees on which to try to reproduce the bug, in order.

    A second tree adds the new tests inside source files, in case only one of those shows the bug.
    """
    with_inline = [change.old_source_with_new_tests(change.inline)] if change.inline else []
    return [change.old_source_with_new_tests(), *with_inline]


def is_reproduced(runner: StageRunner) -> bool:
    """True if a complete baseline shows the bug."""
    return judge(runner.fix, None).reasons[0].rule is VerdictRule.NOT_CHECKED


def check(runner: StageRunner, head: str | None, now: Node, options: FixCheck) -> FixChecked:
    """Runs the stages of one `fix check`, then logs and returns the record that ends it."""
    fix, archive = runner.fix, runner.archive
    if fix.opened.task_checks:
        return _conclude(runner, task_stages.check(runner, head, now), now)
    unfixed = archive.tree(fix.opened.unfixed)
    change = _change(runner, unfixed, now)
    if _needs_new_baseline(runner, change):
        take_baseline(runner, unfixed, now)
    facts = FixChecked(
        fix=fix.opened.fix,
        attempt=runner.attempt,
        baseline=baseline_attempt(fix),
        fingerprint=Fingerprint(head, now.digest.hex()),
        reruns=options.reruns,
        source_changed=names(change.source),
        waiver=options.waiver,
        no_revert=options.no_revert,
        generality=Generality(not_tried="the other conditions are not met"),
        narrow_waiver=options.narrow_waiver,
    )
    if is_reproduced(runner):
        facts, change, since_baseline = _describe(runner, facts, unfixed, now)
        runner.observer.watched = change.source
        is_promising = _try_the_fix(runner, facts, now)
        # Those runs may have used files that the baseline never reached.
        facts, change, since_baseline = _describe(runner, facts, unfixed, now)
        if is_promising:
            try:
                _try_other_versions(runner, facts, now, change, since_baseline)
                if judge(fix, facts).verdict in (VERIFIED, PARTIAL):
                    facts = replace(facts, unclear=names(unclear_files(runner, change, now)))
            except (ProofRunError, OSError) as error:
                facts = replace(facts, copy_problem=str(error))
        facts = runner.contexts.with_changes_since_baseline(facts)
    if judge(fix, facts).verdict in (VERIFIED, PARTIAL) and change.source:
        facts = _examine(runner, facts, change, now)
    if options.canary and judge(fix, facts).verdict in (VERIFIED, PARTIAL):
        facts = replace(facts, survivors=runner.survivors(unfixed, now, options.sandbox))
    return _conclude(runner, facts, now)


def _conclude(runner: StageRunner, facts: FixChecked, now: Node) -> FixChecked:
    tree = _tree_to_record(runner, now).digest.hex()
    facts = replace(facts, fingerprint=Fingerprint(facts.fingerprint.head, tree))
    facts = replace(facts, outcome=judge(runner.fix, facts).summary)
    runner.sign(facts)
    return facts


def _examine(runner: StageRunner, facts: FixChecked, change: Change, now: Node) -> FixChecked:
    """Adds to `facts` whether the fix is general."""
    from proofrund.fix.generality.examination import Examination  # slow to import

    [baseline] = runner.fix.runs_of(facts.baseline, Stage.BASELINE, REPRO)
    old = change.old_source_with_new_tests(change.holding(change.inline, baseline))
    was_reverted = runner.fix.run_of(facts.attempt, Stage.REVERT, REPRO)
    obstacle = None if was_reverted else "the repro was not run in the scratch copy"
    generality = Examination(runner, change, baseline, old, now).generality(obstacle)
    # A Rust test in the changed file was frozen, and now was also seen to judge the code around it.
    followed = (
        []
        if generality.not_tried
        else names(change.with_only_frozen_rust_tests(baseline, _ran(runner, facts)))
    )
    holds_tests = tuple(path for path in facts.holds_tests if path not in followed)
    return replace(facts, generality=generality, holds_tests=holds_tests)


def _ran(runner: StageRunner, facts: FixChecked) -> set[str]:
    """Returns the tests that ran at baseline."""
    runs = map(results, runner.fix.runs_of(facts.baseline, Stage.BASELINE))
    return {test for run in runs for test in (*run.passed, *run.failed)}


def _describe(
    runner: StageRunner, facts: FixChecked, unfixed: Node, now: Node
) -> tuple[FixChecked, Change, Change]:
    """Adds the changed files to `facts`. Also returns the changes since the unfixed code and the baseline."""
    fix, change = runner.fix, _change(runner, unfixed, now)
    [repro] = fix.runs_of(facts.baseline, Stage.BASELINE, REPRO)
    was_retested = repro.tree != fix.opened.unfixed
    since_baseline = _change(runner, runner.archive.tree(repro.tree), now) if was_retested else change
    facts = replace(
        facts,
        source_changed=names(change.source),
        tests_changed=names(since_baseline.all_tests),
        original_tests_changed=names(change.all_tests) if was_retested else (),
        holds_tests=names(change.source_holding_tests(repro, _ran(runner, facts))),
        helpers=names(change.helpers),
        only_undoes_edits=change.only_undoes_edits(),
    )
    return facts, change, since_baseline


def _tree_to_record(runner: StageRunner, code: Node) -> Node:
    """Returns the worktree if it differs from `code` only in leftovers, and otherwise `code`.

    Without this, files that the fix's own commands wrote would make the verdict STALE at once.
    """
    worktree = runner.project.tracker.snapshot().tree
    if not {path for _, path in differences(code, worktree)} <= runner.fix.leftovers:
        return code
    runner.archive.keep(worktree)
    return worktree


def _needs_new_baseline(runner: StageRunner, change: Change) -> bool:
    fix = runner.fix
    repro = fix.run_of(baseline_attempt(fix), Stage.BASELINE, REPRO)
    if not repro:
        return True
    if is_reproduced(runner):
        return False
    has_new_tests = _baselines(change)[-1].digest.hex() != repro.tree
    if runner.contexts.has_changed(repro):
        return True
    # A retry with nothing changed could mistake a flaky failure for the bug.
    return has_new_tests or not (repro.passed or repro.ran_no_test) or bool(repro.disturbed)


def _try_the_fix(runner: StageRunner, facts: FixChecked, now: Node) -> bool:
    """Runs the repro and the suites on the fixed code. Returns True if later stages are worth running."""
    for command in [REPRO] * facts.reruns + list(range(REPRO + 1, len(runner.fix.opened.commands))):
        if why_left_out(runner.fix, facts.baseline, command):
            continue
        if runner.run(Stage.FIXED, command, now).disturbed or is_settled(judge(runner.fix, facts).reasons):
            return False
    return True


def _try_other_versions(
    runner: StageRunner, facts: FixChecked, now: Node, change: Change, since_baseline: Change
) -> None:
    """Runs the frozen tests and the revert, with control runs where they are needed."""
    fix = runner.fix

    def control(command: int) -> bool:
        [real, *_] = fix.runs_of(facts.attempt, Stage.FIXED, command)
        done = real if real.in_copy else fix.run_of(facts.attempt, Stage.CONTROL, command)
        return (done or runner.run(Stage.CONTROL, command, now)).passed

    for before, stage, changed_tests, since in (
        (Stage.BASELINE, Stage.FROZEN, facts.tests_changed, since_baseline),
        (Stage.ORIGINAL, Stage.FROZEN_ORIGINAL, facts.original_tests_changed, change),
    ):
        if changed_tests and not facts.waiver:
            frozen = since.new_source_with_old_tests()
            for run in [runner.run(stage, then.command, frozen) for then in to_freeze(fix, facts, before)]:
                if not run.passed:
                    control(run.command)
    if change.source and not facts.no_revert and not is_settled(judge(fix, facts).reasons) and control(REPRO):
        [baseline] = fix.runs_of(facts.baseline, Stage.BASELINE, REPRO)
        needed = change.holding(change.inline, baseline)
        runner.run(Stage.REVERT, REPRO, change.old_source_with_new_tests(needed))
