"""Running one of a fix's commands on one version of the code, and signing what was seen."""

import os
import re
import tempfile
from typing import Protocol

from proofrund.core.errors import ProofRunError
from proofrund.core.fix.classes import Classifier
from proofrund.core.fix.index import Fix
from proofrund.core.fix.inline import failed_doctests
from proofrund.core.fix.leftovers import is_routine_output
from proofrund.core.fix.records import EXPECT_TIMEOUT, REPRO, Command, FixEntry, FixRun, Stage
from proofrund.core.fix.unwritten import missing_test
from proofrund.core.records import MAX_PATHS_IN_RECEIPT, invocation_digest
from proofrund.core.redaction import Redactor
from proofrund.core.results import obstacle
from proofrund.core.text import storable
from proofrund.core.tree import Lookup, Node, differences
from proofrund.service.copies import Copy, archive_of
from proofrund.service.fix.opening import environment_for
from proofrund.service.observation import InPlace, Observed, Recipe, observe
from proofrund.service.runs import shut_out_old_bytecode
from proofrund.service.worktree import Project
from proofrund.system.hashing import no_progress
from proofrund.system.process import Caller

_LOST_EVENTS = b"(files whose events were lost)"
_MAX_PROBLEM_LENGTH = 500


class Audience(Protocol):
    def starting(self, stage: Stage, command: int) -> None: ...
    def finished(self, run: FixRun, output: bytes) -> None: ...


def _obstacle(seen: Observed) -> str | None:
    if seen.passed:
        return None
    if seen.results_problem:
        return seen.results_problem[-_MAX_PROBLEM_LENGTH:]
    ran_tests = seen.tests and seen.tests.executed
    return obstacle(seen.exit_code, seen.output, seen.tests) or (
        None if ran_tests else missing_test(seen.output)
    )


class Bench:
    """For one attempt. Only `live` runs in the worktree; every other version runs in the scratch copy."""

    def __init__(
        self,
        project: Project,
        fix: Fix,
        live: Node | None,
        copy: Copy,
        timeout: float,
        caller: Caller,
        audience: Audience,
    ) -> None:
        self.project = project
        self.fix = fix
        self.archive = archive_of(project)
        self._live = live
        self._copy = copy
        self._timeout = timeout or fix.opened.terms.timeout
        self._caller = caller
        self._audience = audience
        self.start_afresh()

    def start_afresh(self) -> None:
        self.attempt = os.urandom(8).hex()

    def run(self, stage: Stage, index: int, tree: Node) -> FixRun:
        command = self.fix.opened.commands[index]
        recipe = self._recipe(command)
        in_copy = (
            not self._live or tree.digest != self._live.digest or stage not in (Stage.BASELINE, Stage.FIXED)
        )
        self._audience.starting(stage, index)
        written: set[bytes] = set()
        with self._caller.unheard() as caller:
            if in_copy:
                seen = self._copy.run(tree, recipe, caller)
                if not self._live and stage in (Stage.BASELINE, Stage.FIXED):  # it stands in for the worktree
                    written = set(self._copy.holding(tree).strayed())
            else:
                seen, written = self._run_in_worktree(tree, recipe, caller)
        disturbed, left_behind = self._sort_out(written - self.fix.leftovers, command, stage, tree)
        doctests = [] if seen.passed else failed_doctests(command.line, seen.output)
        run = FixRun(
            fix=self.fix.opened.fix,
            attempt=self.attempt,
            stage=stage,
            command=index,
            invocation=invocation_digest(command.argv, command.folder, command.env),
            tree=tree.digest.hex(),
            in_copy=in_copy,
            exit_code=seen.exit_code,
            duration_ms=seen.duration_ms,
            output=seen.output_digest,
            failure=seen.failure,
            tests=seen.tests,
            artifacts=tuple(seen.artifacts),
            obstacle=_obstacle(seen),
            as_expected=index == REPRO and self._is_expected(seen),
            failed_doctests=tuple(map(storable, doctests[:MAX_PATHS_IN_RECEIPT])),
            disturbed=tuple(map(storable, disturbed[:MAX_PATHS_IN_RECEIPT])),
            left_behind=() if in_copy else tuple(map(storable, left_behind)),
        )
        seen.keep_in(self.project.worktree.ledger)
        self.sign(run)
        self.fix.runs.append(run)
        self._audience.finished(run, seen.output)
        return run

    def survivors(self, unfixed: Node, fixed: Node, sandbox: bool) -> tuple[str, ...]:
        """The mutants of the fix's lines that the repro does not notice."""
        from proofrund.service.canary import fixes, rig

        opened = self.fix.opened
        repro = self._recipe(opened.commands[REPRO])
        limits, globs = rig.Limits(sandbox=sandbox), opened.terms.test_globs
        try:
            found = fixes.survivors(self.project, unfixed, fixed, repro, self._caller, limits, globs)
        except ProofRunError as error:
            found = [f"cannot tell: {error}"]
        return Redactor(self._caller.env).argv(found[:MAX_PATHS_IN_RECEIPT])

    def sign(self, entry: FixEntry) -> None:
        self.project.worktree.ledger.append(entry, may_start_over=False)
        self.project.worktree.on_change()

    def _recipe(self, command: Command) -> Recipe:
        env = environment_for(self.fix.opened.terms, self._caller.env) | command.env
        return Recipe(
            command.argv, command.folder.encode(), env, self._timeout, command.junit, command.artifacts
        )

    def _run_in_worktree(self, tree: Node, recipe: Recipe, caller: Caller) -> tuple[Observed, set[bytes]]:
        worktree, tracker = self.project.worktree, self.project.tracker
        here = {"PWD": os.fsdecode(os.path.join(worktree.root, recipe.folder))}
        with (
            tracker.watching(no_progress) as (start, stillness),
            tempfile.TemporaryDirectory(prefix=b"proofrun-") as exchange,
        ):
            recipe = recipe.with_env(shut_out_old_bytecode(worktree, start.tree, recipe.env) | here)
            seen = observe(recipe, InPlace(worktree.root), caller, exchange)
            end = tracker.conclude(stillness)
        changed = {path for version in (start, end) for _, path in differences(tree, version.tree)}
        return seen, changed | stillness.disturbed | ({_LOST_EVENTS} if stillness.lost_events else set())

    def _sort_out(
        self, written: set[bytes], command: Command, stage: Stage, tree: Node
    ) -> tuple[list[bytes], list[bytes]]:
        """The files whose change spoils a run, and those that it merely left behind."""
        opened, code = self.fix.opened, Lookup(tree)
        classifier = Classifier(opened.project, opened.terms.test_globs, nested=opened.nested)
        disturbed, left_behind = [], []
        for path in sorted(written):
            is_new = path != _LOST_EVENTS and not code.leaf(path)
            is_fixture = not is_new and classifier.is_in_test_folder(path)
            if is_routine_output(path, command, is_new) and not is_fixture:
                left_behind.append(path)
            elif not is_new or stage is not Stage.BASELINE:
                disturbed.append(path)
            elif not classifier.is_in_layouts(path):  # a new snapshot must not escape freezing
                left_behind.append(path)
        return disturbed, left_behind

    def _is_expected(self, seen: Observed) -> bool:
        expected = self.fix.opened.terms.expect_failure
        if expected == EXPECT_TIMEOUT or seen.failure == "timeout":
            return expected == seen.failure
        return bool(
            expected and not seen.passed and re.search(expected, seen.output.decode(errors="replace"), re.M)
        )
