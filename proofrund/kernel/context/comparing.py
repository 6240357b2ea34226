"""Compares the contexts of a project's receipts with the present, for one question."""

from collections.abc import Collection

from proofrund.kernel.context import borrowed_parts
from proofrund.kernel.context.parts import (
    ABSENT,
    FILE_KINDS,
    LOST_CONTEXT,
    Change,
    Comparison,
    Context,
    Kind,
    Part,
)
from proofrund.kernel.context.present import GitState
from proofrund.kernel.log.history import ResultOnCode
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.worktree import Project

_CAN_BE_IGNORED = frozenset({Kind.READ, Kind.WRITTEN, Kind.DOTENV, Kind.FOLDERS})


class Comparer:
    def __init__(
        self, project: Project, log: SignedLog, state: GitState, tree: str, latest: Collection[Receipt]
    ) -> None:
        """`tree` is the present fingerprint's, and `latest` has each check's last receipt."""
        self._project, self._state, self._tree, self._latest = project, state, tree, latest
        self._log = log
        self._may_watch = project.worktree.is_live and project.tracker.feed.exact

    def __call__(self, result: ResultOnCode) -> Comparison:
        receipt, present = result.receipt, self._project.worktree.present
        # A receipt from before contexts were recorded cannot be held against another worktree.
        context = self._log.context(receipt) if receipt.context or not result.origin else LOST_CONTEXT
        parts = self._as_here(receipt, context) if result.origin else context.parts
        changes = [change for part in parts for change in present.changes(part, self._state, self._may_watch)]
        if changes:
            changes = [change for change in changes if not self._is_ignored(change)]
            changes = self._less_shared_scratch(receipt, changes)
            changes = self._as_known_here(result, context, changes) if result.origin else changes
        return Comparison(context, changes)

    def _as_here(self, receipt: Receipt, context: Context) -> list[Part]:
        """Returns a borrowed receipt's parts, held against what a run in this worktree would use.

        That shows in the check's last run here, if there was one.
        """
        root = self._project.worktree.root
        parts = borrowed_parts.with_our_node_modules(context.parts, root)
        last = next((own for own in self._latest if own.invocation == receipt.invocation), None)
        if not last:
            return self._with_python_in(borrowed_parts.own_python_places(receipt, parts, root), parts)
        ours = self._log.context(last)
        # A failure names what its worktree lacked of our last run, so other folders do not explain it.
        parts = [part for part in parts if part.kind is not Kind.FOLDERS]
        if receipt.passed and (unread := borrowed_parts.read_only_by(ours, context)):
            parts.append(Part(Kind.READ, b"", dict.fromkeys(unread, ABSENT)))
        places = {part.place for part in ours.parts if part.kind is Kind.PYTHON}
        return self._with_python_in(places, parts)

    def _with_python_in(self, ours: set[bytes], parts: list[Part]) -> list[Part]:
        """Tools such as Poetry keep an environment for each worktree, so ours may lie in another place."""
        only_ours = sorted(ours - {part.place for part in parts if part.kind is Kind.PYTHON})
        if not only_ours:
            return parts
        present = self._project.worktree.present
        here = {place: present.items(Part(Kind.PYTHON, place, {}), self._state).keys() for place in only_ours}

        def moved(part: Part) -> Part:
            return Part(
                part.kind, max(here, key=lambda place: len(here[place] & part.items.keys())), part.items
            )

        return [
            moved(part) if part.kind is Kind.PYTHON and part.place not in ours else part for part in parts
        ]

    def _as_known_here(self, result: ResultOnCode, context: Context, changes: list[Change]) -> list[Change]:
        """Leaves out the differences between two worktrees that bear on no result."""
        root, kept = self._project.worktree.root, []
        for change in changes:
            if change.kind is Kind.FOLDERS and not change.now:
                continue  # a folder that only the other worktree had explains no failure
            if change.kind is Kind.DOTENV and borrowed_parts.is_hidden_dotenv(change.name, context, root):
                continue
            is_unknown = change.kind is Kind.DOTENV and change.then and change.now and not result.is_own_key
            kept.append(change._replace(kind=Kind.OTHERS_DOTENV) if is_unknown else change)
        return kept

    def _is_ignored(self, change: Change) -> bool:
        if change.kind not in _CAN_BE_IGNORED or change.name.startswith(b"/"):
            return False
        folder = change.place + b"/" if change.place else b""
        return self._project.ignored.match(
            folder + change.name + b"/" if change.kind is Kind.FOLDERS else change.name
        )

    def _less_shared_scratch(self, receipt: Receipt, changes: list[Change]) -> list[Change]:
        """Two checks may write the same ignored file. What either left there for this code is no change."""
        if not any(change.kind is Kind.WRITTEN for change in changes):
            return changes
        trees = self._tree, receipt.fingerprint.tree
        others = [
            other
            for other in self._latest
            if other.check != receipt.check and other.fingerprint.tree in trees
        ]
        left = {
            item
            for other in others
            for item in self._log.context(other).items_of(*FILE_KINDS - {Kind.READ}).items()
        }
        return [c for c in changes if c.kind is not Kind.WRITTEN or (c.name, c.now) not in left]
