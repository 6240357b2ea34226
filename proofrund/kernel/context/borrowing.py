"""Holds the context of a receipt from another worktree or machine against this worktree."""

import os
from collections.abc import Collection, Iterator

from proofrund.kernel.context import borrowed_parts
from proofrund.kernel.context.parts import (
    ABSENT,
    Change,
    Context,
    Kind,
    Part,
)
from proofrund.kernel.context.present import GitState, Present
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

_ENVIRONMENTS = {
    Kind.PYTHON: b"a Python environment outside the worktree",
    Kind.NODE: b"a node_modules outside the worktree",
}


class Borrower:
    def __init__(
        self, present: Present, log: SignedLog, state: GitState, latest: Collection[Receipt]
    ) -> None:
        """`latest` has each check's last receipt in this worktree."""
        self._present, self._log, self._state, self._latest = present, log, state, latest

    def parts(self, receipt: Receipt, context: Context) -> list[Part]:
        """Returns a borrowed receipt's parts, held against what a run in this worktree would use.

        That shows in the check's last run here, if there was one.
        """
        root = self._present.root
        parts = [part for part in context.parts if not _is_this_platform(part)]
        parts = borrowed_parts.with_our_node_modules(parts, root)
        last = next((own for own in self._latest if own.invocation == receipt.invocation), None)
        if last:
            ours = self._log.data.context(last)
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

    def changes(self, result: ResultOnCode, context: Context, found: list[Change]) -> Iterator[Change]:
        """Leaves out the differences that bear on no result, and marks those that cannot be told."""
        root = self._present.root
        for change in found:
            is_dotenv = change.kind is Kind.DOTENV
            if change.then == IN_THE_CODE or (
                is_dotenv and borrowed_parts.is_hidden_dotenv(change.name, context, root)
            ):
                continue
            if change.kind is Kind.FOLDERS and not change.now:
                continue  # a folder that only the other worktree had explains no failure
            if change.then == NOT_SHARED and change.now:
                yield change._replace(kind=Kind.UNSHARED)
            elif is_dotenv and change.then and change.now and not result.is_own_key:
                yield change._replace(kind=Kind.OTHERS_DOTENV)
            else:
                yield change

    def _in_our_environments(self, parts: list[Part], kind: Kind, ours: Context) -> list[Part]:
        """Tools such as Poetry keep an environment for each worktree, so ours may lie in another place."""
        places = {part.place for part in ours.parts if part.kind is kind}
        only_ours = sorted(places - {part.place for part in parts if part.kind is kind})

        def moved(part: Part) -> Part:
            may_move = part.place.startswith(ELSEWHERE) or (kind is Kind.PYTHON and part.place not in places)
            if part.kind is not kind or not may_move:
                return part
            if not only_ours and part.place == BESIDE_PROOFRUN:
                return Part(kind, proofruns_packages(), part.items)
            if not only_ours:
                return unshared_part(_ENVIRONMENTS[kind]) if part.place == ELSEWHERE else part
            here = {place: self._present.items(Part(kind, place, {}), self._state) for place in only_ours}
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
        now = self._present.items(used, self._state)
        for name in moved:
            program, value = os.path.basename(name), part.items[name]
            if alike := [path for path in now if os.path.basename(path) == program]:
                yield Part(part.kind, part.place, {max(alike, key=lambda path: now[path] == value): value})
            else:
                yield unshared_part(b"a %b outside the worktree" % program)


def _is_this_platform(part: Part) -> bool:
    return part.kind is Kind.PLATFORM and part.items == platform_part().items
