"""Runs one of a fix's commands on one version of the code, and logs a signed record of the run."""

import os
import re
from typing import Protocol

from proofrund.fix import scenarios
from proofrund.fix.index import Fix
from proofrund.fix.leftovers import is_routine_output
from proofrund.fix.missing_target import missing_test
from proofrund.fix.observer import Observer
from proofrund.fix.opening import secrets_to_withhold
from proofrund.fix.records import EXPECT_TIMEOUT, REPRO, FixEntry, FixRun, Stage
from proofrund.fix.run_contexts import RunContexts
from proofrund.fix.tests_in_source import failed_doctests
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.host.process import Caller
from proofrund.kernel.log.records import MAX_PATHS_IN_RECEIPT
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.disturbance import CodeUnderTest
from proofrund.kernel.runner.in_worktree import in_worktree
from proofrund.kernel.runner.needs import BROKE_THE_BUILD, run_after_needs
from proofrund.kernel.runner.results.outcomes import obstacle
from proofrund.kernel.runner.run import ObservedRun
from proofrund.kernel.runner.site import Site
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, archive_of
from proofrund.kernel.sources.test_files import Classifier
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project

_LOST_EVENTS = b"(files whose events were lost)"
_MAX_PROBLEM_LENGTH = 500


class RunListener(Protocol):
    """Is told when each run starts and finishes."""

    def starting(self, stage: Stage, command: int) -> None: ...
    def finished(self, run: FixRun, output: bytes) -> None: ...


def _obstacle(seen: ObservedRun) -> str | None:
    """Returns what stopped a failed run from reaching the bug, if anything did."""
    if seen.passed:
        return None
    if seen.results_problem:
        return seen.results_problem[-_MAX_PROBLEM_LENGTH:]
    ran_tests = seen.tests and seen.tests.executed
    return obstacle(seen.exit_code, seen.output, seen.tests) or (
        None if ran_tests else missing_test(seen.output)
    )


class StageRunner:
    """Runs the stages of one attempt.

    `live` is the tree that is in the worktree. Its BASELINE and FIXED stages run there, and everything else
    runs in the scratch copy. Without `live`, nothing runs in the worktree.
    """

    def __init__(
        self,
        project: Project,
        fix: Fix,
        live: Node | None,
        copy: ResettableCopy,
        timeout: float,
        caller: Caller,
        listener: RunListener,
    ) -> None:
        self.project = project
        self.fix = fix
        self.archive = archive_of(project)
        self._live = None if any(fix.opened.images) else live  # a container never sees the worktree
        self.copy = copy
        self._timeout = timeout or fix.opened.terms.timeout
        caller = caller._replace(env={**caller.env, **scenarios.environment(project, fix.opened)})
        terms = fix.opened.terms
        self.caller = caller._replace(
            withheld=secrets_to_withhold(terms, caller.env),
            passed_on=frozenset((*terms.pass_env, *terms.require_env)),
        )
        self._listener = listener
        self.contexts = RunContexts(project, fix, copy)
        self.observer = Observer(fix)
        self.start_new_attempt()

    def start_new_attempt(self) -> None:
        self.attempt = os.urandom(8).hex()

    def run(self, stage: Stage, index: int, tree: Node) -> FixRun:
        """Runs the fix's command number `index` on `tree`, logs the run, and returns it."""
        command = self.fix.opened.commands[index]
        in_copy = (
            not self._live or tree.digest != self._live.digest or stage not in (Stage.BASELINE, Stage.FIXED)
        )
        self._listener.starting(stage, index)
        other_contexts = self.contexts.begin(stage, index, tree)
        written: set[bytes] = set()
        with self.caller.silenced() as caller:
            if not in_copy:
                with in_worktree(self.project, no_progress) as site:
                    seen, written = self._run_on(site, index, caller, tree, stage)
            elif not self._live and stage in (Stage.BASELINE, Stage.FIXED):  # the copy acts as the worktree
                seen, written = self._run_on(self.copy.holding(tree), index, caller, tree, stage)
            else:
                seen = self._run_with_needs(self.copy.holding(tree), index, caller, stage is Stage.BASELINE)
        disturbed, left_behind = self._classify_writes(written - self.fix.leftovers, command, stage, tree)
        uses = self.observer.note(stage, index, seen, tree)
        doctests = [] if seen.passed else failed_doctests(command.line, seen.output)
        run = FixRun(
            fix=self.fix.opened.fix,
            attempt=self.attempt,
            stage=stage,
            command=index,
            invocation=command.invocation,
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
            context=self.contexts.keep(),
            other_contexts=other_contexts,
            uses=uses if stage is Stage.BASELINE else (),
        )
        seen.keep_in(self.project.worktree.log)
        self.sign(run)
        self.fix.runs.append(run)
        self._listener.finished(run, seen.output)
        return run

    def probe(self, index: int, tree: Node, report_uses: bool = False) -> ObservedRun:
        """Runs a command on `tree` in the scratch copy, as an experiment that is not logged."""
        with self.caller.silenced() as caller:
            return self._run_with_needs(self.copy.holding(tree), index, caller, report_uses)

    def survivors(self, unfixed: Node, fixed: Node, sandbox: bool) -> tuple[str, ...]:
        """Returns the mutants of the fix's lines that the repro does not notice."""
        from proofrund.canary import mutant_runner, survivors

        opened = self.fix.opened
        repro = opened.commands[REPRO]
        limits, globs = mutant_runner.Limits(sandbox=sandbox, timeout=self._timeout), opened.terms.test_globs
        try:
            found = survivors.survivors(
                self.project, unfixed, fixed, repro, self.caller, limits, globs, opened.needs.get(REPRO, ())
            )
        except ProofRunError as error:
            found = [f"cannot tell: {error}"]
        return redactor_in(self.project.folder_of(repro), self.caller.env).argv(found[:MAX_PATHS_IN_RECEIPT])

    def sign(self, entry: FixEntry) -> None:
        self.project.worktree.log.append(entry, may_start_over=False)
        self.project.worktree.on_change()

    def _run_on(
        self, site: Site, index: int, caller: Caller, tree: Node, stage: Stage
    ) -> tuple[ObservedRun, set[bytes]]:
        """Returns the run, and the files that differed from `tree` at any moment during it."""
        regenerates = self.project.regenerated_by(*self.project.config.checks.values())
        code = CodeUnderTest(site, self.project.subject(None), regenerates, expected=tree)
        with self.observer.watching(site, stage, index):
            seen = self._run_with_needs(site, index, caller, report_uses=True)
        tested = code.conclude()
        return seen, {*tested.disturbed, *([_LOST_EVENTS] if tested.lost_events else ())}

    def _run_with_needs(
        self, site: Site, index: int, caller: Caller, report_uses: bool = False
    ) -> ObservedRun:
        opened = self.fix.opened
        timeout = opened.timeouts.get(index, self._timeout)
        return run_after_needs(
            opened.needs.get(index, ()),
            lambda need: self.contexts.run(
                need.command, site, caller, need.timeout or self._timeout, need.check
            ),
            lambda: self.contexts.run(opened.commands[index], site, caller, timeout, report_uses=report_uses),
        )

    def _classify_writes(
        self, written: set[bytes], command: Command, stage: Stage, tree: Node
    ) -> tuple[list[bytes], list[bytes]]:
        """Splits the written files into those that invalidate the run and those that are only leftovers."""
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
            elif not classifier.is_in_layouts(path):  # a new test snapshot must still be frozen
                left_behind.append(path)
        return disturbed, left_behind

    def _is_expected(self, seen: ObservedRun) -> bool:
        """True if the run failed in the way that `--expect-failure` names."""
        expected = self.fix.opened.terms.expect_failure
        if seen.results_problem and seen.results_problem.startswith(BROKE_THE_BUILD):
            return False
        if expected == EXPECT_TIMEOUT or seen.failure == "timeout":
            return expected == seen.failure
        return bool(
            expected and not seen.passed and re.search(expected, seen.output.decode(errors="replace"), re.M)
        )
