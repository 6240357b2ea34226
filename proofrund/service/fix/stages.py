"""Which commands run on which version of the code, in which order."""

from msgspec.structs import replace

from proofrund.core.entry import Fingerprint
from proofrund.core.errors import ProofRunError
from proofrund.core.fix.comparison import results
from proofrund.core.fix.records import REPRO, FixChecked, Stage
from proofrund.core.fix.rules import PARTIAL, VERIFIED, Rule
from proofrund.core.fix.verdict import baseline_attempt, is_settled, judge, to_freeze, why_not_the_bug
from proofrund.core.tree import Node, differences
from proofrund.protocol import FixCheck
from proofrund.service.fix.bench import Bench
from proofrund.service.fix.change import Change, names


def take_baseline(bench: Bench, unfixed: Node, now: Node) -> None:
    """The unfixed source under today's tests, and under its own where those differ."""
    opened = bench.fix.opened
    for number, baseline in enumerate(_baselines(Change(unfixed, now, opened, bench.archive))):
        if number:
            bench.start_afresh()
        bench.archive.keep(baseline)
        if not why_not_the_bug(bench.fix, bench.run(Stage.BASELINE, REPRO, baseline)):
            break
    else:
        return
    for command in range(REPRO + 1, len(opened.commands)):
        bench.run(Stage.BASELINE, command, baseline)
    if baseline.digest != unfixed.digest:
        for command in range(len(opened.commands)):
            bench.run(Stage.ORIGINAL, command, unfixed)


def _baselines(change: Change) -> list[Node]:
    """The second is for a bug that only a new test inside a source file shows."""
    with_inline = [change.old_source_with_new_tests(change.inline)] if change.inline else []
    return [change.old_source_with_new_tests(), *with_inline]


def is_reproduced(bench: Bench) -> bool:
    return judge(bench.fix, None).reasons[0].rule is Rule.NOT_CHECKED


def check(bench: Bench, head: str | None, now: Node, options: FixCheck) -> FixChecked:
    fix, archive = bench.fix, bench.archive
    unfixed = archive.tree(fix.opened.unfixed)
    change = Change(unfixed, now, fix.opened, archive)
    if _needs_new_baseline(bench, change):
        take_baseline(bench, unfixed, now)
    facts = FixChecked(
        fix=fix.opened.fix,
        attempt=bench.attempt,
        baseline=baseline_attempt(fix),
        fingerprint=Fingerprint(head, now.digest.hex()),
        reruns=options.reruns,
        source_changed=names(change.source),
        waiver=options.waiver,
        no_revert=options.no_revert,
    )
    if is_reproduced(bench):
        [repro] = fix.runs_of(facts.baseline, Stage.BASELINE, REPRO)
        suites = map(results, fix.runs_of(facts.baseline, Stage.BASELINE))
        ran = {test for suite in suites for test in (*suite.passed, *suite.failed)}
        was_retested = repro.tree != fix.opened.unfixed
        since_baseline = (
            Change(archive.tree(repro.tree), now, fix.opened, archive) if was_retested else change
        )
        facts = replace(
            facts,
            tests_changed=names(since_baseline.all_tests),
            original_tests_changed=names(change.all_tests) if was_retested else (),
            holds_tests=names(change.source_holding_tests(repro, ran)),
            helpers=names(change.helpers),
            only_undoes_edits=change.only_undoes_edits(),
        )
        if _try_the_fix(bench, facts, now):
            try:
                _try_other_versions(bench, facts, now, change, since_baseline)
            except (ProofRunError, OSError) as error:
                facts = replace(facts, copy_problem=str(error))
    if options.canary and judge(fix, facts).verdict in (VERIFIED, PARTIAL):
        facts = replace(facts, survivors=bench.survivors(unfixed, now, options.sandbox))
    facts = replace(facts, fingerprint=Fingerprint(head, _as_left(bench, now).digest.hex()))
    facts = replace(facts, outcome=judge(fix, facts).summary)
    bench.sign(facts)
    return facts


def _as_left(bench: Bench, code: Node) -> Node:
    """The worktree, if it is still this code, or else its own leftovers would make the verdict STALE."""
    worktree = bench.project.tracker.snapshot().tree
    if not {path for _, path in differences(code, worktree)} <= bench.fix.leftovers:
        return code
    bench.archive.keep(worktree)
    return worktree


def _needs_new_baseline(bench: Bench, change: Change) -> bool:
    fix = bench.fix
    repro = fix.run_of(baseline_attempt(fix), Stage.BASELINE, REPRO)
    if not repro:
        return True
    if is_reproduced(bench):
        return False
    has_new_tests = _baselines(change)[-1].digest.hex() != repro.tree
    # Asking again with nothing changed would let a flaky repro pass for a bug.
    return has_new_tests or not (repro.passed or repro.ran_no_test) or bool(repro.disturbed)


def _try_the_fix(bench: Bench, facts: FixChecked, now: Node) -> bool:
    """Whether it is worth going on."""
    for command in [REPRO] * facts.reruns + list(range(REPRO + 1, len(bench.fix.opened.commands))):
        if bench.run(Stage.FIXED, command, now).disturbed or is_settled(judge(bench.fix, facts).reasons):
            return False
    return True


def _try_other_versions(
    bench: Bench, facts: FixChecked, now: Node, change: Change, since_baseline: Change
) -> None:
    fix = bench.fix

    def control(command: int) -> bool:
        [real, *_] = fix.runs_of(facts.attempt, Stage.FIXED, command)
        done = real if real.in_copy else fix.run_of(facts.attempt, Stage.CONTROL, command)
        return (done or bench.run(Stage.CONTROL, command, now)).passed

    for before, stage, changed_tests, since in (
        (Stage.BASELINE, Stage.FROZEN, facts.tests_changed, since_baseline),
        (Stage.ORIGINAL, Stage.FROZEN_ORIGINAL, facts.original_tests_changed, change),
    ):
        if changed_tests and not facts.waiver:
            frozen = since.new_source_with_old_tests()
            for run in [bench.run(stage, then.command, frozen) for then in to_freeze(fix, facts, before)]:
                if not run.passed:
                    control(run.command)
    if change.source and not facts.no_revert and not is_settled(judge(fix, facts).reasons) and control(REPRO):
        [baseline] = fix.runs_of(facts.baseline, Stage.BASELINE, REPRO)
        needed = change.holding(change.inline, baseline)
        bench.run(Stage.REVERT, REPRO, change.old_source_with_new_tests(needed))
