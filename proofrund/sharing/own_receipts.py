"""Gathers the receipts that the user's own key signed in this repository, in the form that travels."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple

import msgspec

from proofrund.checks.nesting import with_nested
from proofrund.kernel.context.parts import Context, Kind
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.tree import EXTRA, Lookup
from proofrund.kernel.host import git
from proofrund.kernel.log import folders
from proofrund.kernel.log.chain import Chain
from proofrund.kernel.log.keys import SigningKey
from proofrund.kernel.log.other_reader import OtherReader
from proofrund.kernel.log.reader import verify
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.log.store import NotStoredError, Store
from proofrund.kernel.worktree import Worktree
from proofrund.sharing import bundle, stripping
from proofrund.sharing.bundle import Shared


class _Logged(NamedTuple):
    receipt: Receipt
    folder: bytes


class OwnReceipts:
    def __init__(self, worktree: Worktree, key: SigningKey) -> None:
        self.problems: list[str] = []
        """One for each log that does not verify, and is left out."""
        self.kept_back: set[str] = set()
        """The checks whose fingerprint covers a file that may be secret."""
        self._worktree, self._key = worktree, key
        self._logged: list[_Logged] = []
        self._overtaken: set[str] = set()
        self._context = cache(_stored_context)
        top = worktree.project(worktree.root)
        self._declared = {
            (project.name, name, invocation)
            for project in with_nested(top, top.tracker.snapshot().tree)
            for name, invocation in project.invocations.items()
        }
        self._tracked = set(git.tracked_paths(worktree.root).split(b"\0"))
        worktree.log.fold_spool()
        with worktree.log.evidence() as (_, problem):
            if problem:
                raise ProofRunError(f"nothing was sent, because {problem}")
        for folder in folders.all_folders(folders.common_dir_of(worktree.log.git_dir), key):
            if folder.worktree != folders.PULLED:
                self._read(folder)

    def added_to(self, sent: Sequence[Shared]) -> list[Shared]:
        """Returns the newest of those sent before and of these.

        Only declared commands travel, since the digest of a typed one may cover a secret. But what was sent
        before is always followed by its later results.
        """
        commands = self._declared | {_command_of(each.receipt) for each in sent}
        subjects = {each.receipt.subject for each in sent}
        found = {each.receipt.id: each for each in sent}
        wanted = [each for each in self._logged if _command_of(each.receipt) in commands]
        wanted = sorted(wanted, key=lambda each: bundle.recency(each.receipt))[-bundle.MAX_RECEIPTS :]
        contexts = {self._context(folder, receipt.context) for receipt, folder in wanted}
        outputs = {item for context in contexts if context for item in stripping.declared_outputs(context)}
        strip = cache(lambda context, in_the_code: stripping.stripped_context(context, outputs, in_the_code))
        for receipt, folder in wanted:
            if receipt.id in found:
                continue
            context = self._context(folder, receipt.context)
            dotenv = self._dotenv_in_the_code(receipt, folder, context)
            if dotenv is None and receipt.subject not in subjects:
                self.kept_back.add(receipt.check)
            else:
                found[receipt.id] = stripping.stripped(receipt, strip(context, dotenv or ()))
        return bundle.newest_that_fit(each for name, each in found.items() if name not in self._overtaken)

    def _read(self, folder: folders.LogFolder) -> None:
        reader = OtherReader(folder, self._worktree.log.format, self._key, [])
        reader.catch_up()
        if not reader.is_own_key:
            return
        receipts: list[Receipt] = []
        with reader.file.opened() as log:
            for _, (records, broken) in verify(log, self._key, Chain(self._worktree.log.format)):
                if broken:
                    self.problems.append(f"the log of {reader.origin} does not verify: {broken}")
                    return
                receipts += [record.entry for record in records if isinstance(record.entry, Receipt)]
        self._overtaken.update(_overtaken(receipts))
        self._logged += [_Logged(each, folder.path) for each in receipts if each.held_still(binds_head=False)]

    def _dotenv_in_the_code(
        self, receipt: Receipt, folder: bytes, context: Context | None
    ) -> tuple[bytes, ...] | None:
        """Returns None if the fingerprint may cover a secret: an extra input, or an untracked `.env`."""
        names = [name for name in context.items_of(Kind.DOTENV) if name[:1] != b"/"] if context else []
        if context and not names and receipt.subject == receipt.fingerprint.tree:
            return ()
        with suppress(NotStoredError), Store(folder).tree(receipt.subject) as tree:
            covered = tuple(filter(Lookup(tree).leaf, names))
            if self._tracked.issuperset(covered) and not any(name.startswith(EXTRA) for name in tree.files()):
                return covered
        return None


def _command_of(receipt: Receipt) -> tuple[str, str, str]:
    return receipt.project, receipt.check, receipt.invocation


def _stored_context(folder: bytes, digest: str | None) -> Context | None:
    with suppress(NotStoredError, OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(Store(folder).context(digest), type=Context) if digest else None
    return None


def _overtaken(in_log_order: Sequence[Receipt]) -> Iterator[str]:
    """Yields the passes that a failure follows in the log but not in time, as when the clock was set back."""
    failed_at: dict[tuple[str, ...], datetime] = {}
    for receipt in reversed(in_log_order):
        code, finished_at = (*_command_of(receipt), receipt.subject), receipt.finished_at
        if not receipt.passed:
            failed_at[code] = min(finished_at, failed_at.get(code, finished_at))
        elif finished_at > failed_at.get(code, finished_at):
            yield receipt.id
