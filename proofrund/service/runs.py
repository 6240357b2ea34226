"""Running one check and signing what was seen."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from proofrund.core.config import CONFIG_NAME, Check
from proofrund.core.entry import Fingerprint
from proofrund.core.environment import split_narrowing, without_git_variables
from proofrund.core.errors import ConfigError, NoKeyError, ProofRunError
from proofrund.core.patterns import Patterns, from_root
from proofrund.core.records import MAX_PATHS_IN_RECEIPT, Executable, Receipt, TestCounts, invocation_digest
from proofrund.core.redaction import Redactor
from proofrund.core.results import TestResults
from proofrund.core.stillness import Stillness
from proofrund.core.text import printable, storable
from proofrund.core.tree import EMPTY, Lookup, Node, Snapshot, differences
from proofrund.service.observation import Observed, observe
from proofrund.service.subjects import EXTRA, Subject
from proofrund.service.worktree import UNDECLARED, Project, Worktree
from proofrund.system.artifacts import ArtifactFinder
from proofrund.system.files import Reading, same_version
from proofrund.system.hashing import Progress
from proofrund.system.process import Caller, resolve
from proofrund.system.results import ResultReader

MAX_NAME_LENGTH = 200
_LOOK_SECONDS = 0.1

Reconsider = Callable[[list[bytes]], None]
"""Called now and then during a run, with the files that have already spoilt it."""


class Plan(NamedTuple):
    """Exactly what will be started."""

    name: str
    declared: Check | None
    argv: tuple[str, ...]
    folder: bytes
    env: dict[str, str]
    invocation: str
    timeout: float | None
    withheld: tuple[str, ...]
    """Variables kept from the check, whole or in part, because they would narrow which tests run."""


class Outcome(NamedTuple):
    receipt: Receipt
    binds_head: bool
    unreadable: tuple[bytes, ...]
    not_recorded: ProofRunError | OSError | None
    set_aside: str | None
    ended_mid_line: bool

    @property
    def stale_at_birth(self) -> bool:
        return bool(self.unreadable) or not self.receipt.held_still(self.binds_head)

    @property
    def exit_code(self) -> int:
        """The command's, but a lost receipt is no success. With no key, none was ever to be had."""
        was_lost = self.not_recorded is not None and not isinstance(self.not_recorded, NoKeyError)
        return self.receipt.exit_code or int(was_lost or not self.receipt.passed)


def plan(project: Project, name: str, argv: Sequence[str], timeout: float, caller: Caller) -> Plan:
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise ProofRunError(f"a check's name is 1 to {MAX_NAME_LENGTH} printable characters")
    check = project.config.checks.get(name)
    if not check and not argv:
        raise ProofRunError(
            f"{CONFIG_NAME} declares no check named {printable(name)}; "
            f"give its command after `--`, as in `proofrun run {printable(name)} -- pytest`"
        )
    env = without_git_variables(caller.env)
    unnarrowed, narrowing = split_narrowing(env)
    if check and (not argv or tuple(argv) == check.command):
        moved = {"PWD": os.fsdecode(project.path)} if caller.cwd != project.path else {}
        withheld = tuple(variable for variable in narrowing if variable not in check.env)
        invocation = project.invocations[name]
        env = unnarrowed | moved | check.env
        return Plan(
            name, check, check.command, project.folder, env, invocation, timeout or check.timeout, withheld
        )
    folder = caller.cwd[len(project.worktree.root) :].lstrip(b"/")
    # With the narrowing in its digest, this run cannot stand in for the same argv once that is declared.
    invocation = invocation_digest(
        argv, storable(folder), {variable: env[variable] for variable in narrowing}
    )
    return Plan(name, None, tuple(argv), folder, env, invocation, timeout or None, ())


def run(
    project: Project, plan: Plan, caller: Caller, progress: Progress, reconsider: Reconsider | None = None
) -> Outcome:
    worktree, tracker, check = project.worktree, project.tracker, plan.declared or UNDECLARED
    subject = project.subject(plan.name if plan.declared else None)
    folder = os.path.join(worktree.root, plan.folder)
    with tracker.watching(progress) as (start, stillness), announced(project, plan.name):
        subject.require_every_input(start.tree)
        before, extras_before = subject.of(start.tree), subject.extra_readings
        env = plan.env | shut_out_old_bytecode(worktree, start.tree, plan.env)
        executable = resolve(plan.argv[0], folder, env.get("PATH", os.defpath))
        regenerates = Patterns(from_root(check.regenerates, os.fsdecode(project.folder)))
        at_start = Lookup(before)

        def look_again() -> None:
            if reconsider:
                spoilt = filter(at_start.leaf, stillness.seen_disturbed)
                reconsider([path for path in spoilt if not regenerates.match(path)])

        with (
            _chores(project, before, look_again),
            ResultReader(folder, worktree.root, env, check.junit, unreadable_fails=True) as reader,
        ):
            seen = observe(
                plan.argv,
                folder,
                env,
                plan.timeout,
                caller,
                reader,
                ArtifactFinder(folder, worktree.root, check.artifacts),
            )
        if reader.refusal:
            caller.streams.warn(f"proofrun: {reader.refusal}\n")
        end = tracker.conclude(stillness)
        after = _or_empty(subject, end.tree)
        disturbed = _disturbed(
            before, after, stillness, _rewritten(extras_before, subject.extra_readings), regenerates
        )
        code, tree = (before, start.tree) if disturbed else (after, end.tree)
        if code.digest != before.digest:
            worktree.ledger.keep_tree(code)
        moved = end.head != start.head
        return sign(
            project,
            plan,
            caller,
            seen,
            executable,
            Snapshot(start.head, tree),
            code,
            disturbed,
            stillness.lost_events,
            moved,
        )


def sign(
    project: Project,
    plan: Plan,
    caller: Caller,
    seen: Observed,
    executable: Executable | None,
    version: Snapshot,
    subject: Node,
    disturbed: Sequence[bytes],
    lost_events: bool = False,
    head_moved: bool = False,
) -> Outcome:
    receipt = Receipt(
        id=os.urandom(16).hex(),
        project=project.name,
        check=plan.name,
        command=tuple(map(storable, Redactor({**caller.env, **plan.env}).argv(plan.argv))),
        invocation=plan.invocation,
        folder=storable(plan.folder),
        executable=executable,
        fingerprint=Fingerprint(version.head, version.tree.digest.hex()),
        subject=subject.digest.hex(),
        started_at=seen.started_at,
        duration_ms=seen.duration_ms,
        exit_code=seen.exit_code,
        failure=seen.failure,
        output=seen.output_digest,
        tests=_counts(seen.tests) if seen.tests else None,
        artifacts=tuple(seen.artifacts),
        disturbed=tuple(map(storable, disturbed[:MAX_PATHS_IN_RECEIPT])),
        disturbed_count=len(disturbed),
        lost_events=lost_events,
        head_moved=head_moved,
    )
    set_aside = not_recorded = None
    try:
        seen.keep_in(project.worktree.ledger)
        set_aside = project.worktree.ledger.record(receipt)
    except (ProofRunError, OSError) as error:
        not_recorded = error
    binds_head = project.config.binds_head(plan.declared or UNDECLARED)
    return Outcome(
        receipt, binds_head, subject.unreadable, not_recorded, set_aside, seen.output[-1:] not in b"\n"
    )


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


def _counts(tests: TestResults) -> TestCounts:
    failing = (*tests.failed, *tests.unloadable)[:MAX_PATHS_IN_RECEIPT]
    is_exact = not (tests.unnamed_passed and "go" in tests.runners)
    return TestCounts(tests.passed_count, tests.failed_count, tests.skipped_count, failing, is_exact)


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
