"""Handles `commit-hook`, which decides whether git may make a commit.

A commit goes through if its content is PASS, if it changes no file and is no merge, or if its branch has
never had a config. A line that a guard flags stops it.
"""

import os
from contextlib import suppress

from proofrund.checks import batches, present_images, run_text, staged
from proofrund.checks.overview import Overview
from proofrund.checks.pre_commit import outside_pre_commit
from proofrund.checks.status import Status
from proofrund.checks.status_handlers import show_status
from proofrund.gate import commit_history, commit_text, messages
from proofrund.guards import views
from proofrund.kernel.context.earlier_runs import EarlierRuns
from proofrund.kernel.context.parts import Kind
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.process import Caller
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.worktree import Project

_REFUSED_INDEX = b"/proofrun-refused-index"
"""A copy of the temporary index of `commit -a` or a pathspec, which git deletes after a refusal."""


def judge(message: messages.CommitHook, requester: JobRequester) -> int:
    root, git_dir = requester.worktree.root, requester.worktree.log.git_dir
    caller = _at_root(message, requester)
    index = _index_of(caller, git_dir)
    head, merged = git.head(root), commit_history.merged_commits(git_dir, caller.env)
    if head and not merged and commit_history.index_equals(root, head, index):
        requester.say("nothing to test: what is staged equals HEAD\n")
        return 0

    version = staged.staged(requester.project_at(root), caller, requester.progress)
    has_guards = any(project.config.guards for project in version.projects)
    if has_guards and _is_flagged(version, [head, *merged], caller if message.run else None, requester):
        return 1
    present_images.look_up(version.projects, caller.env)
    if message.run:
        for project in version.projects:
            _run_what_is_due(version, project, caller, requester)
    found = version.overview(caller)
    if has_guards and not found.checks:
        requester.say("nothing to test: the config has only guards\n")
        return 0

    if found.state is not Status.PASS and not any(project.has_config for project in version.projects):
        if last := commit_history.last_configs(root, [head, *merged] if head else merged):
            requester.warn(commit_text.config_removed(last))
            return 1
        # A repository that does without a config is gated by the checks that were run by hand.
        if not found.checks or commit_history.any_branch_had_a_config(root):
            requester.say("nothing to test: this branch has never had a config\n")
            return 0

    requester.env = dict(caller.env)
    if not show_status(found, requester, strict=True, json=False):
        with suppress(OSError):
            os.unlink(git_dir + _REFUSED_INDEX)
        return 0
    command = _resolving_command(version, found, caller)
    if command.endswith("--refused"):
        write_atomically(git_dir + _REFUSED_INDEX, contents(index) or b"")
    requester.warn(commit_text.not_passed(found, version.unstaged, command))
    return 1


def _is_flagged(
    version: staged.Staged, parents: list[str | None], caller: Caller | None, requester: JobRequester
) -> bool:
    from proofrund.gate.guarding import on_commit  # slow to import

    results = on_commit(version, parents, caller)
    requester.warn("".join(f"proofrun: {problem}\n" for problem in views.problems(results)))
    if hits := views.flagged(results):
        requester.warn(f"{views.first_hits(hits)}\nproofrun: commit refused, because a guard flags it\n")
    return bool(hits)


def _at_root(message: messages.CommitHook, requester: JobRequester) -> Caller:
    """Returns the caller as git would start it, at the root, since a commit may change any project."""
    caller = outside_pre_commit(requester.caller)._replace(cwd=requester.worktree.root)
    if not message.refused:
        return caller
    if not os.path.isfile(kept := requester.worktree.log.git_dir + _REFUSED_INDEX):
        raise ProofRunError("no refused commit is kept here; without --refused, this judges what is staged")
    return caller._replace(env={**caller.env, "GIT_INDEX_FILE": os.fsdecode(kept)})


def _index_of(caller: Caller, git_dir: bytes) -> bytes:
    named = os.fsencode(caller.env.get("GIT_INDEX_FILE", ""))
    return os.path.realpath(os.path.join(caller.cwd, named or git_dir + b"/index"))


def _has_temporary_index(project: Project, caller: Caller) -> bool:
    git_dir = project.worktree.log.git_dir
    return _index_of(caller, git_dir) != os.path.realpath(git_dir + b"/index")


def _run_what_is_due(
    version: staged.Staged, project: Project, caller: Caller, requester: JobRequester
) -> None:
    """Runs the checks that are not PASS, in the worktree if it equals the commit, and else in a copy.

    What a run builds in the worktree stays there, so its receipt still counts after the commit.
    """
    if not (names := version.not_passing(project, caller)):
        return
    requester.say(run_text.project_heading(version.projects[0], project))
    if _worktree_stands_in(version, project, caller):
        batch = batches.Batch(requester.project_at(project.path), caller, requester.progress)
        batch.run(names)
        names = version.not_passing(project, caller)
        # A check may turn out to read git's index. Its failure here then says nothing about the commit.
        if names and _worktree_stands_in(version, project, caller):
            names = [name for name in names if name not in batch.failed and name not in batch.blocked]
    if names:
        staged.run_in_copies(version.snapshot, project, names, caller, requester.progress)


def _worktree_stands_in(version: staged.Staged, project: Project, caller: Caller) -> bool:
    """True if a run of the project's checks in the worktree is a run on the commit's content."""
    tree = version.snapshot.tree
    if version.unstaged or project.tracker.snapshot().tree.digest != tree.digest:
        return False
    return not _has_temporary_index(project, caller) or not any(
        part.kind is Kind.GIT
        for name, command in project.commands.items()
        for part in EarlierRuns(project, name, command, project.subject(name).of(tree)).last.parts
    )


def _resolving_command(version: staged.Staged, found: Overview, caller: Caller) -> str:
    """Returns a command that tests the refused content, in whichever folder the user is."""
    # The pre-commit framework hides unstaged changes while its hooks run.
    is_plain = len(version.projects) == 1 and "PRE_COMMIT" not in caller.env
    if is_plain and _worktree_stands_in(version, found.project, caller):
        return "proofrun gate"
    if _has_temporary_index(found.project, caller):
        return "proofrun commit-hook --run --refused"
    return "proofrun run-all --staged --stale" if is_plain else "proofrun commit-hook --run"
