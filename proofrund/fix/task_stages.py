"""Runs a task's checks: on the old code, on the new code, and on the new source with the old tests."""

import os
import posixpath

from msgspec.structs import replace

from proofrund.fix.change import Change, names
from proofrund.fix.records import FixChecked, Stage
from proofrund.fix.rules import TaskCondition
from proofrund.fix.stage_runner import StageRunner
from proofrund.fix.task_verdict import judge_task, runs_of_old_tests
from proofrund.fix.verdict import baseline_attempt
from proofrund.kernel.fingerprint.tree import SYMLINK, Lookup, Node
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.log.entry import Fingerprint
from proofrund.kernel.runner.command import Command
from proofrund.kernel.sources.file_kinds import is_code
from proofrund.kernel.sources.scripts import calls_of
from proofrund.kernel.sources.test_files import Classifier

_NOT_CODE = b")(\n"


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
    if not judge_task(fix, facts).holds(TaskCondition.GATE):
        return facts
    old_runs, frozen = runs_of_old_tests(fix, facts), change.new_source_with_old_tests()
    for before in old_runs if change.all_tests else ():
        runner.run(Stage.FROZEN, before.command, frozen)
    unnamed = [run.command for run in old_runs if not run.tests and change.source]
    loosened = tuple(
        (command, script)
        for command in checks
        for script in names(_loosened_scripts(runner, command, change, start, now))
    )
    return replace(facts, ignore_tests=_ignoring_tests(runner, unnamed, start, frozen), loosened=loosened)


def _loosened_scripts(runner: StageRunner, command: int, change: Change, old: Node, new: Node) -> list[bytes]:
    """Returns the check's own scripts and task files, if it passes only because they were changed.

    A change that the new code needs, such as one more file in a Makefile, fails on the old code.
    """

    def is_the_product(path: bytes) -> bool:
        """True for a program whose work the check examines, so that it fails if the program does nothing."""
        is_a_program = is_code(path) or change.versions(path)[0].startswith(b"#!")
        return is_a_program and not runner.probe(command, change.new_with_emptied(path)).passed

    started = _started_files(runner.fix.opened.commands[command], change)
    scripts = [path for path in change.source if path in started and not is_the_product(path)]
    if not scripts or runner.probe(command, change.new_without(scripts)).passed:
        return []
    only_scripts = with_files(old, {path: Lookup(new).leaf(path) for path in scripts})
    return scripts if runner.probe(command, only_scripts).passed else []


def _started_files(command: Command, change: Change) -> set[bytes]:
    """Returns the paths where the command looks for its scripts and task files, as they were."""
    paths = set()

    def read(name: str) -> str:
        paths.add(path := os.fsencode(posixpath.normpath(posixpath.join(command.folder, name))))
        return change.versions(path)[0].decode(errors="replace")

    calls_of(command.argv, read)
    return paths


def _ignoring_tests(runner: StageRunner, commands: list[int], old: Node, new: Node) -> tuple[int, ...]:
    """Returns the commands that broken test files fail on the `old` source, but not on the `new`.

    Where no runner names the tests, only this shows that a changed Makefile or script has stopped running
    them.
    """
    opened = runner.fix.opened
    is_test = Classifier(opened.project, opened.terms.test_globs).is_in_layouts
    broken = {
        path: runner.archive.add(_NOT_CODE, leaf[:1])
        for path, leaf in (old.walk() if commands else ())
        if leaf[:1] != SYMLINK and is_test(path) and is_code(path)
    }
    return tuple(
        command
        for command in (commands if broken else ())
        if runner.probe(command, with_files(new, broken)).passed
        and not runner.probe(command, with_files(old, broken)).passed
    )
