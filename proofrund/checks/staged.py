"""Reads the code that is staged for commit, and runs checks on exactly that code."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from proofrund.checks.batches import Batch
from proofrund.checks.nesting import folders_below, merged, not_ignored
from proofrund.checks.overview import Overview, overview_of
from proofrund.checks.receipts import RunOutcome, sign
from proofrund.checks.staged_copies import StagedCopies
from proofrund.checks.status import Status
from proofrund.checks.versions import File, Version
from proofrund.kernel.context.present import GitState
from proofrund.kernel.context.recording import ContextRecorder
from proofrund.kernel.context.routine_files import is_kept_by_a_tool, is_log_or_report
from proofrund.kernel.fingerprint.hashing import Progress
from proofrund.kernel.fingerprint.tree import (
    FOLDER,
    SYMLINK,
    Difference,
    Leaf,
    Lookup,
    Node,
    Snapshot,
    differences,
)
from proofrund.kernel.fingerprint.tree_edits import with_files
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.disturbance import CodeUnderTest
from proofrund.kernel.runner.run import run_command
from proofrund.kernel.scratch.archive import Archive
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.worktree import Project


class Staged(NamedTuple):
    projects: list[Project]
    """The nearest project and those below it, with their staged configs."""
    snapshot: Snapshot
    unstaged: list[Difference]
    """How the worktree differs from what is staged."""

    def overview(self, caller: Caller) -> Overview:
        """Returns the status of every project's checks on the staged code."""
        return merged([self.overview_of(project, caller) for project in self.projects])

    def not_passing(self, project: Project, caller: Caller) -> list[str]:
        """Returns the project's declared checks that are not PASS on the staged code."""
        found = self.overview_of(project, caller)
        return [
            name for name in project.config.checks if found.named(name).standing.status is not Status.PASS
        ]

    def overview_of(self, project: Project, caller: Caller) -> Overview:
        return overview_of(project, self.snapshot, git_state(project, self.snapshot, caller))


def staged(project: Project, caller: Caller, progress: Progress) -> Staged:
    """Returns the staged code and its projects.

    Under `commit -a` or with a pathspec, git names a temporary index in the hook's environment.
    """
    index = caller.env.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": index} if index else {}
    archive = archive_of(project)
    head, now = project.full_snapshot(progress)
    tree = archive.staged(os.fsencode(index) if index else None, now)
    tree = with_files(tree, _staged_but_for_line_ends(archive, tree, now, env))
    projects = _projects(project, caller.cwd, archive, tree)
    return Staged(projects, Snapshot(head, tree), list(differences(tree, now)))


def _projects(on_disk: Project, cwd: bytes, archive: Archive, tree: Node) -> list[Project]:
    files = Lookup(tree)

    def read(path: bytes) -> File | None:
        leaf = files.leaf(path)
        return File(archive.read(path, leaf), leaf[:1] == SYMLINK) if leaf and leaf[:1] != FOLDER else None

    version = Version(on_disk.worktree, "staged", read)
    top = version.nearest(on_disk.worktree.relative(cwd)) or on_disk
    return [top, *not_ignored(folders_below(top, tree), version.project_in, top)]


def _staged_but_for_line_ends(
    archive: Archive, tree: Node, now: Node, env: dict[str, str]
) -> dict[bytes, Leaf | None]:
    """Returns the worktree's version of each fully staged file that differs only in its line endings."""
    in_index, on_disk = Lookup(tree), Lookup(now)
    alike = []
    for kind, path in differences(tree, now):
        one, other = in_index.leaf(path), on_disk.leaf(path)
        if kind == "changed" and one and other and one[:1] == other[:1] and path not in now.unreadable:
            texts = {archive.read(path, leaf).replace(b"\r\n", b"\n") for leaf in (one, other)}
            if len(texts) == 1:
                alike.append(path)
    return {path: on_disk.leaf(path) for path in git.wholly_staged(archive.root, alike, env)}


def run_in_copies(
    snapshot: Snapshot,
    project: Project,
    names: Sequence[str],
    caller: Caller,
    progress: Progress,
    jobs: int = 1,
    timeout: float = 0,
) -> Batch:
    """Runs the checks and all that they need on the staged code."""
    with StagedCopies(project, names, caller.env) as copies:
        batch = Batch(project, caller, progress, jobs, timeout, partial(_run, snapshot, copies))
        batch.run_regardless(names)
    return batch


def _run(
    snapshot: Snapshot,
    copies: StagedCopies,
    project: Project,
    name: str,
    command: Command,
    caller: Caller,
    _: Progress,
    timeout: float,
) -> RunOutcome:
    """Runs a declared check on the staged code, in a scratch copy."""
    check = project.config.checks[name]
    project.require_every_input(name, snapshot.tree)
    with copies.of(name) as copy, project.shown_as_running(name):
        site = copy.holding(snapshot.tree)
        code = CodeUnderTest(site, project.subject(name), project.regenerated_by(check))
        state = git_state(project, snapshot, caller)
        if state.index_file:  # A check that asks git must see the commit's index, not the worktree's.
            index = contents(os.path.join(project.worktree.root, state.index_file))
            write_atomically(site.path + b"/.git/index", index or b"")
        # What the run builds and opens in the copy says nothing about the worktree's files of those names.
        with ContextRecorder(
            project, name, command, caller, site, state, code.before, counts_ignored_reads=False
        ) as recorder:
            limit = timeout or check.timeout
            seen = run_command(command, site, caller, limit, reads_to_report=recorder.reads_to_report)
        tested = code.conclude()._replace(snapshot=snapshot)
        left = [
            path for path in site.new_files() if not is_kept_by_a_tool(os.path.basename(path.rstrip(b"/")))
        ]
        has_built = not all(map(is_log_or_report, left))
        recorded = recorder.conclude(seen, snapshot.tree, has_built, tested.edited)
    project.worktree.log.data.keep_tree(tested.subject)
    return sign(project, name, command, recorder.executable, caller, seen, tested, recorded)


def git_state(project: Project, snapshot: Snapshot, caller: Caller) -> GitState:
    index = os.fsencode(caller.env.get("GIT_INDEX_FILE", "")) or None
    return GitState(snapshot.head, project.worktree.log.git_dir, index, is_staged=True)
