"""Running one check in the worktree, and witnessing whether the code held still meanwhile."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from proofrund.core.errors import ConfigError, ProofRunError
from proofrund.core.patterns import Patterns, from_root
from proofrund.core.stillness import Stillness
from proofrund.core.tree import EMPTY, EXTRA, Lookup, Node, Snapshot, differences
from proofrund.service.observation import InPlace, observe
from proofrund.service.plans import Plan
from proofrund.service.receipts import Outcome, Tested, sign
from proofrund.service.subjects import Subject
from proofrund.service.worktree import UNDECLARED, Project, Worktree
from proofrund.system.files import Reading, same_version
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller

_LOOK_SECONDS = 0.1

Reconsider = Callable[[list[bytes]], None]
"""Called now and then during a run, with the files that have already spoilt it."""


def run(
    project: Project, plan: Plan, caller: Caller, progress: Progress, reconsider: Reconsider | None = None
) -> Outcome:
    worktree, tracker, check = project.worktree, project.tracker, plan.declared or UNDECLARED
    declared_name = plan.name if plan.declared else None
    subject = project.subject(declared_name)
    with tracker.watching(progress) as (start, stillness), announced(project, plan.name):
        project.require_every_input(declared_name, start.tree)
        before, extras_before = subject.of(start.tree), subject.extra_readings
        recipe = plan.recipe.with_env(shut_out_old_bytecode(worktree, start.tree, plan.recipe.env))
        executable = recipe.executable(worktree.root)
        regenerates = Patterns(from_root(check.regenerates, os.fsdecode(project.folder)))
        at_start = Lookup(before)

        def look_again() -> None:
            if reconsider:
                spoilt = filter(at_start.leaf, stillness.seen_disturbed)
                reconsider([path for path in spoilt if not regenerates.match(path)])

        with _chores(project, before, look_again):
            seen = observe(recipe, InPlace(worktree.root), caller)
        end = tracker.conclude(stillness)
        after = _or_empty(subject, end.tree)
        disturbed = _disturbed(
            before, after, stillness, _rewritten(extras_before, subject.extra_readings), regenerates
        )
        code, tree = (before, start.tree) if disturbed else (after, end.tree)
        if code.digest != before.digest:
            worktree.ledger.keep_tree(code)
        snapshot, head_moved = Snapshot(start.head, tree), end.head != start.head
        tested = Tested(executable, snapshot, code, disturbed, stillness.lost_events, head_moved)
        return sign(project, plan, caller, seen, tested)


@contextmanager
def announced(project: Project, name: str) -> Iterator[None]:
    """Shows as running."""
    worktree, run_id = project.worktree, os.urandom(8).hex()
    worktree.running[run_id] = project.name, name, time.time()
    worktree.on_change()
    try:
        yield
    finally:
        del worktree.running[run_id]
        worktree.on_change()


def shut_out_old_bytecode(worktree: Worktree, tree: Node, env: dict[str, str]) -> dict[str, str]:
    folders = {worktree.root + path: node for path, node in tree.python_folders()}
    tracked = {path for path, node in folders.items() if b"__pycache__" in node.folders}
    return worktree.bytecode.purge([(path, node.digest) for path, node in folders.items()], env, tracked)


@contextmanager
def _chores(project: Project, subject: Node, look_again: Callable[[], None]) -> Iterator[None]:
    """What can be done while the command runs, instead of before or after."""
    over = threading.Event()

    def work() -> None:
        with suppress(ProofRunError, OSError):  # the end of the run meets it, and reports it
            if project.tracker.feed.exact:  # any other has just swept
                project.tracker.audit()
            project.worktree.ledger.keep_tree(subject)
            project.tracker.save()
            with project.worktree.ledger.evidence():
                pass
            while not over.wait(_LOOK_SECONDS):
                look_again()

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        yield
    finally:
        over.set()
        worker.join()


def _or_empty(subject: Subject, tree: Node) -> Node:
    try:
        return subject.of(tree)
    except ConfigError:  # the check removed all of its inputs
        return EMPTY


def _rewritten(before: dict[bytes, Reading], after: dict[bytes, Reading]) -> set[bytes]:
    """No feed covers extra inputs, so nobody saw what a rewritten one held in between."""
    return {name for name, reading in before.items() if not same_version(reading, after.get(name))}


def _disturbed(
    before: Node, after: Node, stillness: Stillness, rewritten: set[bytes], regenerates: Patterns
) -> list[bytes]:
    at_start = Lookup(before)
    passing = {path for path in stillness.disturbed if at_start.leaf(path)}
    passing |= {name.removeprefix(EXTRA) for name in rewritten}
    lasting = {path.removeprefix(EXTRA) for _, path in differences(before, after)} - stillness.found_late
    return sorted(lasting | {path for path in passing if not regenerates.match(path)})
