"""Settles by experiment, in the scratch copy, the changed files whose role no hook could tell.

A file in doubt does no harm if every command also passes with its old version. One that is needed is product
if it is a script whose work a command checks, so that the command fails once the script does nothing.
"""

from collections.abc import Sequence
from functools import cache

from proofrund.browser.frozen import digest_in
from proofrund.fix.change import Change
from proofrund.fix.records import REPRO, Stage
from proofrund.fix.roles import Role
from proofrund.fix.stage_runner import StageRunner
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.sources.file_kinds import MODULE, is_code

_MAX_TRIED_ALONE = 8


def survey(runner: StageRunner, unfixed: Node, now: Node) -> None:
    """Runs a fix that is already written, to find the new tests' own files, which its baseline needs too."""
    change, before = Change(unfixed, now, runner.fix.opened, runner.archive), Lookup(unfixed)
    for command in range(len(runner.fix.opened.commands)):
        # The repro may need a changed file. A suite is slow, and is run only for new files that nothing used.
        if any(
            change.roles.of(path) in (Role.UNCLEAR, Role.UNSEEN_MODULE)
            and (not before.leaf(path) or (command == REPRO and not is_code(path)))
            for path in change.source
        ):
            runner.observer.note(Stage.FIXED, command, runner.probe(command, now, report_uses=True), now)
            change = Change(unfixed, now, runner.fix.opened, runner.archive, runner.observer.observations())


def unclear_files(runner: StageRunner, change: Change, now: Node) -> list[bytes]:
    """Returns the changed files that a command needs in order to pass, and that may be part of the tests."""
    doubted = [path for path in change.source if change.roles.of(path) is not Role.PRODUCT]
    served = _served(runner)
    for command in range(len(runner.fix.opened.commands)):
        fixed = runner.fix.run_of(runner.attempt, Stage.FIXED, command)
        if not fixed or not fixed.passed:
            continue  # the verdict says so already
        trial = _Trial(runner, change, now, command, has_runner=bool(fixed.tests))
        used = [path for path in doubted if path not in runner.observer.never_opened(command)]
        used = [path for path in used if command != REPRO or path not in served]
        if not trial.needs(used):
            continue
        if not trial.works_in_the_copy():
            return [] if command == REPRO else used  # for the repro, the revert is inconclusive already
        product = trial.checked_scripts(used)
        doubted, used = ([path for path in paths if path not in product] for paths in (doubted, used))
        if trial.needs(used):
            return [path for path in used[:_MAX_TRIED_ALONE] if trial.needs([path])] or used
    return []


def _served(runner: StageRunner) -> set[bytes]:
    """Returns the files that a scenario's app used. None is part of that test, which is all in its YAML."""
    return runner.observer.used_by(REPRO) if digest_in(runner.fix.opened.commands[REPRO]) else set()


class _Trial:
    """Tries one command on variants of the fixed code."""

    def __init__(
        self, runner: StageRunner, change: Change, now: Node, command: int, has_runner: bool
    ) -> None:
        self._runner, self._change, self._now = runner, change, now
        self._command, self._has_runner = command, has_runner
        self._passes_without = cache(lambda paths: self._passes(change.new_without(paths)))

    def needs(self, paths: Sequence[bytes]) -> bool:
        """True if the command fails with these files as they were."""
        is_the_revert = self._command == REPRO and len(paths) == len(self._change.source)
        return bool(paths) and (is_the_revert or not self._passes_without(tuple(paths)))

    def works_in_the_copy(self) -> bool:
        control = self._runner.fix.run_of(self._runner.attempt, Stage.CONTROL, self._command)
        return control.passed if control else self._passes(self._now)

    def checked_scripts(self, paths: Sequence[bytes]) -> set[bytes]:
        """Returns the scripts and modules without whose work the command fails.

        A Python or Node script beside a test runner may as well prepare the tests, so it is left out.
        """
        role_of = self._change.roles.of
        scripts = [path for path in paths if role_of(path) is Role.SCRIPT]
        scripts = [path for path in scripts if not (self._has_runner and MODULE.search(path))]
        modules = [path for path in paths if role_of(path) is Role.UNSEEN_MODULE]
        tried = scripts[:_MAX_TRIED_ALONE] + modules[:_MAX_TRIED_ALONE]
        checked = {path for path in tried if not self._passes(self._change.new_with_emptied(path))}
        return checked | set(modules[_MAX_TRIED_ALONE:])  # so many unseen modules are no harness

    def _passes(self, tree: Node) -> bool:
        return self._runner.probe(self._command, tree).passed
