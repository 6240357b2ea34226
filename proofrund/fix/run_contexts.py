"""Records what the runs of one baseline or `fix check` rest on, besides the code.

A verdict rests on less than a receipt does. It says nothing of the files that its commands build, since
they would build them again, nor of git's state, since committing a fix must not end its verdict.
"""

import os
from collections.abc import Iterable

from msgspec.structs import replace

from proofrund.fix.index import Fix
from proofrund.fix.outdated import compare
from proofrund.fix.records import REPRO, FixChecked, FixRun, Stage
from proofrund.fix.verdict import why_not_the_bug
from proofrund.kernel.context import context_text
from proofrund.kernel.context.parts import UNSETTLED, Change, Context, Items, Kind, Part
from proofrund.kernel.context.present import GitState, folders_up
from proofrund.kernel.context.recording import ContextRecorder
from proofrund.kernel.context.routine_files import is_kept_by_a_tool
from proofrund.kernel.context.run_paths import ctime_ns
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.tree import EMPTY, Node
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.artifacts import left_out_notice
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.run import ObservedRun, run_command
from proofrund.kernel.runner.site import Site
from proofrund.kernel.scratch.resettable_copy import ResettableCopy, dependencies_of
from proofrund.kernel.worktree import Project

_ENVIRONMENTS = (Kind.PYTHON, Kind.NODE, Kind.DOTENV, Kind.IMAGE)
_FILES = (Kind.READ, Kind.PROGRAM)


class RunContexts:
    """For each run, call `begin`, then `run` for its needs and its command, and then `keep`."""

    def __init__(self, project: Project, fix: Fix, copy: ResettableCopy) -> None:
        self._project, self._fix, self._copy = project, fix, copy
        self._root = project.worktree.root
        self._copied = Patterns(dependencies_of(project))
        self._tree: Node = EMPTY
        self._parts: dict[tuple[Kind, bytes], Items] = {}
        self._built: set[bytes] = set()
        self._first_began_ns: int | None = None

    def begin(self, stage: Stage, command: int, tree: Node) -> tuple[str, ...]:
        """Returns the contexts of earlier tries of this run that no longer hold."""
        self._tree, self._parts = tree, {}
        same = stage, command, tree.digest.hex()
        runs = (*self._fix.failed_before.values(), *self._fix.runs)
        tries = {r.context: r for r in runs if r.context and (r.stage, r.command, r.tree) == same}
        return tuple(digest for digest, run in tries.items() if self.has_changed(run))

    def run(
        self,
        command: Command,
        site: Site,
        caller: Caller,
        timeout: float,
        need: str = "",
        report_uses: bool = False,
    ) -> ObservedRun:
        """Runs one of the fix's commands, or else the check that `need` names."""
        in_copy = site.path != self._root
        state = GitState(site.start.head, self._project.worktree.log.git_dir, is_staged=in_copy)
        with ContextRecorder(self._project, need, command, caller, site, state, self._tree) as recorder:
            seen = run_command(
                command,
                site,
                caller,
                timeout,
                name_every_test=not need,
                reads_to_report=recorder.reads_to_report,
                on_exit=recorder.stop_watching,
                report_uses=report_uses,
            )
        if seen.artifacts_left_out:
            caller.streams.warn(f"proofrun: {left_out_notice(seen.artifacts_left_out)}\n")
        self._first_began_ns = self._first_began_ns or seen.began_ns
        context = recorder.conclude(seen, self._tree).context
        for name in context.items_of(Kind.WRITTEN, Kind.OUTPUT, Kind.LEFTOVER):
            self._built.update(folders_up(name))
        for part in context.parts:
            if part.kind in _ENVIRONMENTS:  # a later command sees what an earlier one installed
                self._parts[part.kind, part.place] = part.items
            elif part.kind in _FILES:
                given = {name: value for name, value in part.items.items() if self._is_given(name, in_copy)}
                self._parts.setdefault((part.kind, part.place), {}).update(given)
        return seen

    def keep(self) -> str:
        """Stores the run's context, and returns its digest."""
        parts = [Part(kind, place, items) for (kind, place), items in self._parts.items()]
        return self._project.worktree.log.data.keep_context(Context(parts))

    def has_changed(self, run: FixRun) -> bool:
        return bool(self._changes([run]))

    def with_changes_since_baseline(self, facts: FixChecked) -> FixChecked:
        """Adds how the context has changed. Only a revert that fails under a change rules that out."""
        baseline = self._fix.runs_of(facts.baseline, Stage.BASELINE)
        if not (changes := self._changes(baseline)):
            return facts
        suspects = self._changes(run for run in baseline if run.command == REPRO)
        revert = self._fix.run_of(facts.attempt, Stage.REVERT, REPRO)
        if revert and not why_not_the_bug(self._fix, revert):
            suspects = list(filter(self._missed_the_copy, suspects))
        other_cause = context_text.summary(suspects) if suspects else None
        return replace(facts, context_changed=context_text.summary(changes), other_cause=other_cause)

    def _changes(self, runs: Iterable[FixRun]) -> list[Change]:
        """Returns what is known to differ now. A context that is lost or unsettled shows no difference."""
        return [
            change
            for change in compare(self._project, runs).changes
            if change.then != UNSETTLED and not (change.kind in _FILES and self._is_built(change.name))
        ]

    def _is_given(self, name: bytes, in_copy: bool) -> bool:
        """False for a file of the fix's own making. A copy has built all that it was not given."""
        if name.startswith(b"/") or any(map(is_kept_by_a_tool, name.split(b"/"))):
            return True
        return self._copied.match(name) if in_copy else not self._is_built(name)

    def _is_built(self, name: bytes) -> bool:
        if name in self._built:
            return True
        began_ns = self._first_began_ns
        return bool(began_ns and not name.startswith(b"/") and ctime_ns(self._root + b"/" + name) >= began_ns)

    def _missed_the_copy(self, change: Change) -> bool:
        """True for an ignored file that the worktree has and the scratch copy lacks."""
        if change.kind not in _FILES or not change.now or not self._copy.opened:
            return False
        if any(map(is_kept_by_a_tool, change.name.split(b"/"))):  # a dependency folder may be mounted there
            return False
        return not os.path.lexists(os.path.join(self._copy.opened.path, change.name))
