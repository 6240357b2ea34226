"""Keeps and reads what records name by digest: outputs, contexts and listings of files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

import msgspec

from proofrund.kernel.context.parts import LOST_CONTEXT, NO_CONTEXT, Context
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.drift import Drift
from proofrund.kernel.fingerprint.tree import Difference, Node
from proofrund.kernel.log.distinctions import Distinctions
from proofrund.kernel.log.format import Retained
from proofrund.kernel.log.recent_contexts import RecentContexts
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.log.store import NotStoredError, Store
from proofrund.kernel.text import printable


class StoredData:
    def __init__(
        self,
        stores: Callable[[], Iterator[Store]],
        writable_store: Callable[[], Store],
        retained: Callable[[], Retained | None],
    ) -> None:
        """`retained` says what the log still needs, or gives None if the log cannot be trusted."""
        self._stores, self._writable_store, self._retained = stores, writable_store, retained
        self._context = RecentContexts(self._read_context)
        self._distinctions = Distinctions(self._stores)
        self._drifts: dict[tuple[str, str], tuple[str, Drift]] = {}
        """By project and check: the receipt's subject in the last comparison, and the drift from it."""

    def keep_output(self, output: bytes) -> None:
        with suppress(ProofRunError, OSError):  # A receipt without its output is better than no receipt.
            store = self._writable_store()
            if store.put_output(output) and (retained := self._retained()):
                store.prune_outputs(retained.outputs)

    def keep_context(self, context: Context) -> str:
        """Stores a context, and returns its digest."""
        encoded = context.encoded()
        with suppress(ProofRunError, OSError):  # a failure is still worth recording; its receipt is STALE
            self._writable_store().put_context(encoded)
        return sha256(encoded).hexdigest()

    def context(self, receipt: Receipt) -> Context:
        """Takes no lock, so it may be called while the evidence is held."""
        return self.stored_context(receipt.context)

    def stored_context(self, digest: str | None) -> Context:
        if not digest:
            return NO_CONTEXT
        try:
            return self._context(digest)
        except (NotStoredError, OSError):
            return LOST_CONTEXT

    def _read_context(self, digest: str) -> Context:
        for store in self._stores():
            with suppress(NotStoredError, PermissionError, msgspec.DecodeError):
                return msgspec.msgpack.decode(store.context(digest), type=Context)
        raise NotStoredError

    def keep_tree(self, tree: Node) -> None:
        with suppress(ProofRunError, OSError):  # The tree is only needed for `why` to name files.
            store = self._writable_store()
            if store.put_tree(tree) and (retained := self._retained()):
                store.prune_trees(retained.listings)

    def stored(self, digest: str) -> bytes | None:
        """Returns an output or an artifact, or None if it is no longer stored or was changed."""
        for store in self._stores():
            with suppress(NotStoredError, PermissionError):
                return store.output(digest)
        return None

    def output(self, receipt: Receipt) -> bytes:
        if (output := self.stored(receipt.output)) is None:
            raise ProofRunError(
                f"the output of {printable(receipt.check)} is no longer stored, or was changed"
            )
        return output

    def differences(self, receipt: Receipt, subject: Node) -> Sequence[Difference] | None:
        """Returns how `subject` differs from the receipt's code, or None if that listing was not kept."""
        start, known = self._drifts.get((receipt.project, receipt.check), (None, None))
        if known and start == receipt.subject:
            drift = known.to(subject)
        elif stored := self._drift_from(receipt.subject, subject):
            drift = stored
        else:
            return None
        self._drifts[receipt.project, receipt.check] = receipt.subject, drift
        return drift.differences

    def a_difference(self, digest: str, subject: Node) -> Difference | None:
        """Returns one way in which `subject` differs from a version, or None if none is known."""
        return self._distinctions.between(digest, subject)

    def _drift_from(self, digest: str, subject: Node) -> Drift | None:
        for store in self._stores():
            with suppress(NotStoredError), store.tree(digest) as then:
                return Drift(then).to(subject)
        return None
