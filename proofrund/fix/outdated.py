"""Holds the contexts of a fix's runs against the present."""

from collections.abc import Iterable

from proofrund.fix.index import Fix
from proofrund.fix.records import FixRun, Stage
from proofrund.kernel.context import context_text
from proofrund.kernel.context.comparing import is_ignored
from proofrund.kernel.context.parts import Comparison, Context, ran_elsewhere
from proofrund.kernel.context.present import GitState
from proofrund.kernel.worktree import Project


def compare(project: Project, runs: Iterable[FixRun]) -> Comparison:
    """Returns all that these runs rested on, and how the present differs from it."""
    worktree, log = project.worktree, project.worktree.log
    digests = dict.fromkeys(run.context for run in runs)
    parts = [part for digest in digests for part in log.data.stored_context(digest).parts]
    state, may_watch = GitState(None, log.git_dir), project.may_watch_context
    changes = (change for part in parts for change in worktree.present.changes(part, state, may_watch))
    return Comparison(Context(parts), [c for c in dict.fromkeys(changes) if not is_ignored(project, c)])


def outdated_checks(project: Project, fix: Fix, tree: str) -> dict[str, str]:
    """Says what has changed for each `fix check` of `tree`, by attempt, back to the first one that holds."""
    outdated: dict[str, str] = {}
    later: list[Comparison] = []
    for check in reversed(fix.checks):
        if check.fingerprint.tree != tree:
            continue
        own = compare(project, fix.runs_of(check.attempt, Stage.FIXED))
        # An earlier check may only have seen less of the same context.
        changes = own.changes or next((c.changes for c in later if not ran_elsewhere(c, own.context)), ())
        if not changes:
            break
        outdated[check.attempt] = context_text.summary(changes)
        later.append(own)
    return outdated


def as_it_stands(project: Project, fix: Fix, tree: str) -> Fix:
    """Returns a copy of the fix that knows which of its checks of `tree` still hold."""
    return fix.under(outdated_checks(project, fix, tree))
