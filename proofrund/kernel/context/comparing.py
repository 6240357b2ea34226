"""Compares the contexts of a project's receipts with the present, for one question."""

import os
from collections.abc import Collection, Iterator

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
from proofrund.kernel.context.shared import (
    BESIDE_PROOFRUN,
    ELSEWHERE,
    IN_THE_CODE,
    NOT_SHARED,
    platform_part,
    proofruns_packages,
    unshared_part,
)
from proofrund.kernel.log.history import ResultOnCode
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.log.signed_log import SignedLog
from proofrund.kernel.worktree import Project

_CAN_BE_IGNORED = frozenset({Kind.READ, Kind.WRITTEN, Kind.DOTENV, Kind.FOLDERS})
_ENVIRONMENTS = {
    Kind.PYTHON: b"a Python environment outside the worktree",
    Kind.NODE: b"a node_modules outside the worktree",
}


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
            changes = _as_known_here(result, context, changes) if result.origin else changes
        return Comparison(context, changes)

    def _as_here(self, receipt: Receipt, context: Context) -> list[Part]:
        """Returns a borrowed receipt's parts, held against what a run in this worktree would use.

        That shows in the check's last run here, if there was one.
        """
        root = self._project.worktree.root
        parts = [part for part in context.parts if not _is_this_platform(part)]
        parts = borrowed_parts.with_our_node_modules(parts, root)
        last = next((own for own in self._latest if own.invocation == receipt.invocation), None)
        if last:
            ours = self._log.context(last)
            # A failure names what its worktree lacked of our last run, so other folders do not explain it.
            parts = [part for part in parts if part.kind is not Kind.FOLDERS]
            if receipt.passed and (unread := borrowed_parts.read_only_by(ours, context)):
                parts.append(Part(Kind.READ, b"", dict.fromkeys(unread, ABSENT)))
        else:
            places = borrowed_parts.own_python_places(receipt, parts, root)
            ours = Context([Part(Kind.PYTHON, place, {}) for place in places])
        for kind in _ENVIRONMENTS:
            parts = self._in_our_environments(parts, kind, ours)
        return [each for part in parts for each in self._with_our_programs(part, ours)]

    def _in_our_environments(self, parts: list[Part], kind: Kind, ours: Context) -> list[Part]:
        """Tools such as Poetry keep an environment for each worktree, so ours may lie in another place."""
        places = {part.place for part in ours.parts if part.kind is kind}
        only_ours = sorted(places - {part.place for part in parts if part.kind is kind})
        present = self._project.worktree.present

        def moved(part: Part) -> Part:
            may_move = part.place.startswith(ELSEWHERE) or (kind is Kind.PYTHON and part.place not in places)
            if part.kind is not kind or not may_move:
                return part
            if not only_ours and part.place == BESIDE_PROOFRUN:
                return Part(kind, proofruns_packages(), part.items)
            if not only_ours:
                return unshared_part(_ENVIRONMENTS[kind]) if part.place == ELSEWHERE else part
            here = {place: present.items(Part(kind, place, {}), self._state) for place in only_ours}
            return Part(
                kind, max(here, key=lambda at: len(here[at].items() & part.items.items())), part.items
            )

        return [moved(part) for part in parts]

    def _with_our_programs(self, part: Part, ours: Context) -> Iterator[Part]:
        """A program that came without its folder is held against ours of the same name."""
        moved = (
            [name for name in part.items if name.startswith(ELSEWHERE)] if part.kind is Kind.PROGRAM else []
        )
        if not moved:
            yield part
            return
        yield Part(part.kind, part.place, {n: value for n, value in part.items.items() if n not in moved})
        used = Part(part.kind, part.place, ours.items_of(Kind.PROGRAM))
        now = self._project.worktree.present.items(used, self._state)
        for name in moved:
            program, value = os.path.basename(name), part.items[name]
            if alike := [path for path in now if os.path.basename(path) == program]:
                yield Part(part.kind, part.place, {max(alike, key=lambda path: now[path] == value): value})
            else:
                yield unshared_part(b"a %b outside the worktree" % program)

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


def _is_this_platform(part: Part) -> bool:
    return part.kind is Kind.PLATFORM and part.items == platform_part().items


def _as_known_here(result: ResultOnCode, context: Context, changes: list[Change]) -> list[Change]:
    """Leaves out the differences between two worktrees that bear on no result, and marks the unknown ones."""
    kept = []
    for change in changes:
        if change.then == IN_THE_CODE:
            continue
        if change.kind is Kind.FOLDERS and not change.now:
            continue  # a folder that only the other worktree had explains no failure
        if change.kind is Kind.DOTENV and borrowed_parts.is_hidden_dotenv(change.name, context):
            continue
        if change.then == NOT_SHARED and change.now:
            kept.append(change._replace(kind=Kind.UNSHARED))
        elif change.kind is Kind.DOTENV and change.then and change.now and not result.is_own_key:
            kept.append(change._replace(kind=Kind.OTHERS_DOTENV))
        else:
            kept.append(change)
    return kept
