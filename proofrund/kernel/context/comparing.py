"""Compares the contexts of a project's receipts with the present, for one question."""

from collections.abc import Collection, Iterable

from proofrund.kernel.context.borrowing import Borrower
from proofrund.kernel.context.parts import (
    FILE_KINDS,
    LOST_CONTEXT,
    Change,
    Comparison,
    Kind,
    Part,
    changes_in,
)
from proofrund.kernel.context.present import GitState
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.log.history import ResultOnCode
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.worktree import Project

_CAN_BE_IGNORED = frozenset({Kind.READ, Kind.WRITTEN, Kind.DOTENV, Kind.FOLDERS})


def is_ignored(project: Project, change: Change) -> bool:
    """True if the config's `ignore` lists the file that changed."""
    if change.kind not in _CAN_BE_IGNORED or change.name.startswith(b"/"):
        return False
    folder = change.place + b"/" if change.place else b""
    return project.ignored.match(folder + change.name + b"/" if change.kind is Kind.FOLDERS else change.name)


class Comparer:
    def __init__(
        self, project: Project, log: SignedLog, state: GitState, tree: Node, latest: Collection[Receipt]
    ) -> None:
        """`tree` is the code in question, and `latest` has each check's last receipt."""
        self._project, self._state, self._tree, self._latest = project, state, tree, latest
        self._log, self._borrower = log, Borrower(project.worktree.present, log, state, latest)
        self._may_watch, self._files = project.may_watch_context, Lookup(tree)

    def __call__(self, result: ResultOnCode) -> Comparison:
        receipt = result.receipt
        # A receipt from before contexts were recorded cannot be held against another worktree.
        context = self._log.data.context(receipt) if receipt.context or not result.origin else LOST_CONTEXT
        parts = self._borrower.parts(receipt, context) if result.origin else context.parts
        changes = [change for part in parts for change in self._changes(part)]
        if changes:
            changes = [change for change in changes if not is_ignored(self._project, change)]
            changes = self._less_shared_scratch(receipt, changes)
            changes = list(self._borrower.changes(result, context, changes)) if result.origin else changes
        return Comparison(context, changes)

    def _changes(self, part: Part) -> Iterable[Change]:
        if part.kind is Kind.USED_PACKAGE:
            return changes_in(part, {b"": self._files.digest(part.place)})
        return self._project.worktree.present.changes(part, self._state, self._may_watch)

    def _less_shared_scratch(self, receipt: Receipt, changes: list[Change]) -> list[Change]:
        """Two checks may write the same ignored file. What either left there for this code is no change."""
        if not any(change.kind is Kind.WRITTEN for change in changes):
            return changes
        trees = self._tree.digest.hex(), receipt.fingerprint.tree
        others = [
            other
            for other in self._latest
            if other.check != receipt.check and other.fingerprint.tree in trees
        ]
        left = {
            item
            for other in others
            for item in self._log.data.context(other).items_of(*FILE_KINDS - {Kind.READ}).items()
        }
        return [c for c in changes if c.kind is not Kind.WRITTEN or (c.name, c.now) not in left]
