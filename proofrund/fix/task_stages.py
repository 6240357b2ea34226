"""Runs a task's checks: on the old code, on the new code, and on the new source with the old tests."""

from proofrund.fix.change import Change, names
from proofrund.fix.records import FixChecked, Stage
from proofrund.fix.rules import TaskCondition
from proofrund.fix.stage_runner import StageRunner
from proofrund.fix.task_verdict import checks_to_freeze, judge_task
from proofrund.fix.verdict import baseline_attempt
from proofrund.kernel.fingerprint.tree import Node
from proofrund.kernel.log.entry import Fingerprint


def take_baseline(runner: StageRunner, start: Node) -> None:
    for command in runner.fix.opened.task_checks:
        runner.run(Stage.BASELINE, command, start)


def check(runner: StageRunner, head: str | None, now: Node) -> FixChecked:
    """Runs the stages that judge `now`, and returns the record of the change, which is not logged yet."""
    fix = runner.fix
    start, checks = runner.archive.tree(fix.opened.unfixed), fix.opened.task_checks
    if len(fix.runs_of(baseline_attempt(fix), Stage.BASELINE)) < len(checks):
        take_baseline(runner, start)
    for command in checks if now.digest != start.digest else ():
        runner.run(Stage.FIXED, command, now)
    change = Change(start, now, fix.opened, runner.archive, runner.observer.observations())
    facts = FixChecked(
        fix=fix.opened.fix,
        attempt=runner.attempt,
        baseline=baseline_attempt(fix),
        fingerprint=Fingerprint(head, now.digest.hex()),
        reruns=1,
        source_changed=names(change.source),
        tests_changed=names(change.all_tests),
    )
    if change.all_tests and judge_task(fix, facts).holds(TaskCondition.GATE):
        frozen = change.new_source_with_old_tests()
        for command in checks_to_freeze(fix, facts):
            runner.run(Stage.FROZEN, command, frozen)
    return facts
