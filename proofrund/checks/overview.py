"""Works out the status of every check in a project, and the reasons for it."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from proofrund.canary.records import Canaries, CanaryStanding
from proofrund.checks.status import Cause, Standing, Status, derive, overall
from proofrund.checks.turn_records import TurnEnded, TurnEndings
from proofrund.fix.index import Fixes
from proofrund.fix.outdated import outdated_checks
from proofrund.fix.report import FixStanding, standing_of
from proofrund.kernel.config.model import Check
from proofrund.kernel.context.comparing import Comparer
from proofrund.kernel.context.present import GitState
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.hashing import Progress, no_progress
from proofrund.kernel.fingerprint.tree import EXECUTABLE, Difference, Lookup, Node, Snapshot
from proofrund.kernel.host.process import resolve
from proofrund.kernel.log.entry import Fingerprint
from proofrund.kernel.log.records import Executable, Receipt
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import UNDECLARED, Project


class CheckStatus(NamedTuple):
    name: str
    declared: Check | None
    gates: bool
    standing: Standing
    subject: Node
    """The files that the check depends on."""
    last_run: Receipt | None
    """The latest run of this invocation, on any version of the code."""
    canary: CanaryStanding | None = None
    nested_in: str | None = None
    """The name of its project, if that lies below the overview's own."""


class Overview(NamedTuple):
    """The status of a project's checks and open fix, on one snapshot of the code."""

    project: Project
    fingerprint: Fingerprint
    checks: list[CheckStatus]
    log_problem: str | None
    running: dict[str, float]
    """The start time of each check that is running now."""
    fix: FixStanding | None
    tree: Node
    other_log_problems: Sequence[str] = ()
    unproven_turn: TurnEnded | None = None
    is_partial: bool = False
    """True if only the files that prove the statuses were looked at, so that others may have changed too."""

    @property
    def state(self) -> Status:
        return overall(check.standing.status for check in self.checks if check.gates)

    def named(self, name: str) -> CheckStatus:
        for check in self.checks:
            if check.name == name:
                return check
        if self.log_problem:
            raise ProofRunError(f"nothing is known of {printable(name)}, because {self.log_problem}")
        known = ", ".join(printable(check.name) for check in self.checks) or "none"
        raise ProofRunError(f"no check is named {printable(name)}; known here: {known}")


class Explained(NamedTuple):
    """A check's status, with the details that explain it."""

    check: CheckStatus
    differences: Sequence[Difference] | None
    """The files changed since the receipt, if that is the cause and its listing was kept."""
    other_executable: Executable | None
    """The executable that the command would start now, if it differs from the one that ran."""
    may_be_more: bool = False
    """True if `differences` may lack some."""


def overview(project: Project, progress: Progress = no_progress, sweep: bool = True) -> Overview:
    return overview_of(project, project.tracker.snapshot(progress, sweep))


def overview_of(
    project: Project, snapshot: Snapshot, staged: GitState | None = None, own_key_only: bool = False
) -> Overview:
    """`staged` is given where the snapshot is of the staged content."""
    head, tree = snapshot
    project.require_covered(tree)
    config, now = project.config, datetime.now(UTC)
    gating = set(config.gating())
    subjects = {name: project.subject(name).of(tree) for name in config.checks}
    checks = []
    # Read this before the log, so a run that ends in between shows as still running, not as never run.
    running = {run.check: run.since for run in project.worktree.running if run.project == project.name}
    log = project.worktree.log
    with log.evidence() as (history, problem), log.borrowed(own_key_only) as borrowed:
        other_problems = borrowed.problems
        latest = history.latest(project.name)
        compare = Comparer(project, log, staged or GitState(head, log.git_dir), tree, latest.values())
        fix = history.index(Fixes).open_in(project.name)
        digest = tree.digest.hex()
        fix_standing = standing_of(fix, digest, outdated_checks(project, fix, digest)) if fix else None
        for name in sorted(config.checks.keys() | latest.keys()):
            if declared := config.checks.get(name):
                invocation = project.invocations[name]
                gates = name in gating
            else:
                invocation, gates = latest[name].invocation, not project.has_config
            check, subject = declared or UNDECLARED, subjects.get(name, tree)
            runs = history.runs(project.name, name, invocation)
            # A log that does not verify may hide a failure, so then nothing is borrowed either.
            counted = None if problem else borrowed.with_own(runs, project.name, name, invocation)
            standing = derive(
                counted,
                latest.get(name),
                subject,
                head,
                config.binds_head(check),
                check.max_age,
                now,
                compare,
            )
            canary = history.index(Canaries).standing(project.name, name, invocation, subject.digest)
            checks.append(
                CheckStatus(name, declared, gates, standing, subject, runs.latest if runs else None, canary)
            )
        standings = [check.standing for check in checks if check.gates]
        unproven_turn = history.index(TurnEndings).unproven(project.name, digest, standings)
    return Overview(
        project,
        Fingerprint(head, tree.digest.hex()),
        checks,
        problem,
        running,
        fix_standing,
        tree,
        other_problems,
        unproven_turn,
    )


def full_overview(project: Project, progress: Progress = no_progress) -> Overview:
    """Returns an overview after looking at every file, instead of relying on file events."""
    return overview_of(project, project.full_snapshot(progress))


def explain(project: Project, check: CheckStatus, env: Mapping[str, str]) -> Explained:
    """Adds the details behind a check's status. It is separate from `overview`, since prompts need none."""
    receipt, cause = check.standing.receipt, check.standing.cause
    if not receipt or cause is Cause.OTHER_INVOCATION:
        return Explained(check, None, None)
    changes = (
        project.worktree.log.data.differences(receipt, check.subject)
        if cause is Cause.FILES_CHANGED
        else None
    )
    if check.standing.origin:  # its executable lies in another worktree
        return Explained(check, changes, None)
    return Explained(check, changes, _other_executable(project, check, receipt, env))


def _other_executable(
    project: Project, check: CheckStatus, receipt: Receipt, env: Mapping[str, str]
) -> Executable | None:
    root, program = project.worktree.root, (check.declared or receipt).command[0]
    search_path = {**env, **(check.declared or UNDECLARED).env}.get("PATH", os.defpath)
    now = resolve(program, root + b"/" + receipt.folder.encode(), search_path)
    if not now or not receipt.executable or now == receipt.executable:
        return None
    if receipt.context and now.path == receipt.executable.path:  # the context has compared its content
        return None
    # Skip a script that the fingerprint covers: a move or a checkout changes its path or mtime harmlessly.
    path = now.path.encode().removeprefix(root + b"/")
    is_covered = (Lookup(check.subject).leaf(path) or b"")[:1] == EXECUTABLE
    return None if is_covered and receipt.executable.path.encode().endswith(b"/" + path) else now
