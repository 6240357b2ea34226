"""Holds signed receipts and other entries in the worktree while the git directory is read-only."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.covered_paths import SPOOL_NAME
from proofrund.kernel.host import locks, ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.log.store import NotStoredError, Store
from proofrund.kernel.text import printable

_MAX_RECEIPT_BYTES = 16 << 20
_DIGEST = re.compile(rb'"([0-9a-f]{64})"')
_ARCHIVE_PATHS = (b"", b"/archive", b"/archive/contents", b"/archive/index.sqlite")


class Spool:
    """The spool folder. It never follows a symlink, because a repository could commit one at its path."""

    def __init__(self, root: bytes) -> None:
        self._folder = root + b"/" + SPOOL_NAME
        self._receipts = self._folder + b"/receipts"
        self.store = Store(self._folder)
        self.users_folder = self._folder + b"/user-%d" % ownership.user_id()
        """Holds an archive in the place of the log's folder. An archive is private, so each user has one."""

    def prepare(self) -> None:
        """Rejects symlinks and makes git ignore the folder. Call it before any write, even to `store`."""
        if link := self._symlink():
            raise ProofRunError(f"the git directory is read-only, and {printable(link)} is a symlink")
        for folder in (self._folder, self._receipts, *self.store.folders):  # every user's runs share them
            ownership.make_shared_folder(folder)
        if not os.path.lexists(self._folder + b"/.gitignore"):
            write_atomically(self._folder + b"/.gitignore", b"*\n", readable_by_all=True)

    def put(self, name: str, line: bytes) -> None:
        if len(line) >= _MAX_RECEIPT_BYTES:
            raise ProofRunError("the git directory is read-only, and this record is too large for the spool")
        self.prepare()
        write_atomically(
            self._receipts + b"/%b.json" % name.encode(), line + b"\n", durable=True, readable_by_all=True
        )

    def lines(self) -> dict[bytes, bytes]:
        """Returns each spooled line by its path.

        An unreadable file of this user's raises, because it may hold a failure.
        """
        if not os.access(self._receipts + b"/", os.F_OK) or self._symlink() or _is_closed(self._receipts):
            return {}
        found = {}
        with suppress(FileNotFoundError), os.scandir(self._receipts) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # Another process moved it to the log.
                    is_receipt = entry.name.endswith(b".json") and entry.is_file(follow_symlinks=False)
                    if (
                        is_receipt
                        and entry.stat().st_size <= _MAX_RECEIPT_BYTES
                        and not _is_closed(entry.path)
                    ):
                        found[entry.path] = (contents(entry.path) or b"").removesuffix(b"\n")
        return found

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes writers inside and outside a sandbox take turns, so that they agree on the entries' order."""
        with ExitStack() as stack:
            if os.path.isdir(self._receipts) and not self._symlink():
                with suppress(OSError):  # it is another user's
                    stack.enter_context(locks.locked_folder(self._receipts))
            yield

    def has_archive(self) -> bool:
        return os.path.isfile(self.users_folder + _ARCHIVE_PATHS[-1]) and not self._symlink()

    def copy_stored(self, entry: BaseEntry, store: Store) -> None:
        """Copies the outputs, contexts and listing that an entry of any feature names."""
        for digest in {found.decode() for found in _DIGEST.findall(msgspec.json.encode(entry))}:
            with suppress(OSError, NotStoredError):
                store.put_output(self.store.output(digest))
            with suppress(OSError, NotStoredError):
                if context := self.store.context(digest):
                    store.put_context(context)
        if isinstance(entry, Receipt):
            with suppress(OSError, NotStoredError), self.store.tree(entry.subject) as tree:
                store.put_tree(tree)

    def remove(self, path: bytes) -> None:
        with suppress(OSError):  # A leftover receipt is recognised by its id, so it never counts twice.
            os.unlink(path)

    def _symlink(self) -> bytes | None:
        archive = (self.users_folder + path for path in _ARCHIVE_PATHS)
        return next(filter(os.path.islink, (self._folder, self._receipts, *self.store.paths, *archive)), None)


def _is_closed(path: bytes) -> bool:
    """True if another user keeps it private, as the first release did."""
    return not os.access(path, os.R_OK) and not ownership.is_ours(path)
