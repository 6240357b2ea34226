"""Applies a VERIFIED patch to the user's files, or commits it to a new branch."""

from typing import NamedTuple

from proofrund.fix.index import Fix
from proofrund.fix.outdated import as_it_stands, outdated_checks
from proofrund.fix.records import FixChecked
from proofrund.fix.repair import applying, branches
from proofrund.fix.repair.applying import NewFile
from proofrund.fix.rules import VERIFIED
from proofrund.fix.signed_reports import open_fix
from proofrund.fix.verdict import judge
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EMPTY, Difference, Lookup, Node, differences
from proofrund.kernel.scratch.resettable_copy import archive_of
from proofrund.kernel.text import printable, some_of
from proofrund.kernel.worktree import Project


class NotVerifiedError(ProofRunError):
    pass


class Patch(NamedTuple):
    project: Project
    fix: Fix
    check: FixChecked
    unfixed: Node
    fixed: Node

    @property
    def id(self) -> str:
        """Names one check of one fix, and so both versions of the code and the commit below them."""
        return f"{self.fix.opened.fix}-{self.check.attempt}"

    @property
    def changes(self) -> list[Difference]:
        return list(differences(self.unfixed, self.fixed))


def verified_patch(project: Project, shown: str | None = None) -> Patch:
    """Returns the open fix's patch. Raises unless it is VERIFIED, and has the id `shown` if that is given."""
    fix, archive = open_fix(project), archive_of(project)
    check = _check_that_counts(project, fix, fix.checks[-1]) if fix.checks else None
    if fix.patch_check and judge(fix, check).verdict is not VERIFIED:
        check = _check_that_counts(project, fix, fix.patch_check)
    judgement = judge(fix, check)
    if not check or judgement.verdict is not VERIFIED:
        raise NotVerifiedError(
            f"the fix is {judgement.verdict}, so it goes nowhere: {judgement.reasons[0].text}"
        )
    if cause := outdated_checks(project, fix, check.fingerprint.tree).get(check.attempt):
        raise NotVerifiedError(f"the fix is STALE, so it goes nowhere: {cause} since it was checked")
    patch = Patch(project, fix, check, archive.tree(fix.opened.unfixed), archive.tree(check.fingerprint.tree))
    if shown not in (None, patch.id):
        raise NotVerifiedError("the patch is no longer the one that was shown, so nothing was changed")
    return patch


def _check_that_counts(project: Project, fix: Fix, latest: FixChecked) -> FixChecked | None:
    """Returns `latest`, or an earlier check of the same code if only that one's context holds."""
    tree = latest.fingerprint.tree
    return as_it_stands(project, fix, tree).check_of(tree)


def is_applied(patch: Patch) -> bool:
    """True if the worktree has the patch, False if it is still as it was copied. Otherwise raises."""
    head, now = patch.project.full_snapshot()
    if now.digest == patch.fixed.digest:
        return True
    if head != patch.check.fingerprint.head:
        raise ProofRunError("HEAD has moved since the code was copied, so the patch is not proven for it")
    if changed := [printable(path) for _, path in differences(patch.unfixed, now)]:
        raise ProofRunError(
            f"{some_of(changed)} changed since the code was copied, so the proof does not hold"
        )
    return False


def apply(patch: Patch) -> None:
    files = _files(patch, patch.changes)
    if not is_applied(patch):  # files may have changed while the user was asked to confirm
        worktree = patch.project.worktree
        old = [path for kind, path in patch.changes if kind != "added"]
        new = {path: file for path, file in files.items() if file}
        applying.apply(worktree.root, old, new)


def beyond_head(patch: Patch) -> list[Difference]:
    """Returns all that a branch will add to HEAD: the patch, and uncommitted edits in the copied code."""
    head = patch.check.fingerprint.head
    committed = (
        archive_of(patch.project).revision(head, patch.project.full_snapshot().tree)[1] if head else EMPTY
    )
    return list(differences(committed, patch.fixed))


def deliver(patch: Patch, changes: list[Difference], branch: str, message: str) -> None:
    root, head = patch.project.worktree.root, patch.check.fingerprint.head
    commit = branches.commit(root, head, _files(patch, changes), message) if changes or not head else head
    branches.create(root, branch, commit)


def _files(patch: Patch, changes: list[Difference]) -> dict[bytes, NewFile | None]:
    archive, fixed = archive_of(patch.project), Lookup(patch.fixed)
    leaves = {path: None if kind == "removed" else fixed.leaf(path) for kind, path in changes}
    return {path: (leaf[:1], archive.read(path, leaf)) if leaf else None for path, leaf in leaves.items()}
