"""Holds signed receipts in the worktree while the git directory is read-only."""

import os
from contextlib import suppress

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.covered_paths import SPOOL_NAME
from proofrund.kernel.host import ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.log.store import Store
from proofrund.kernel.text import printable

_MAX_RECEIPT_BYTES = 16 << 20


class Spool:
    """The spool folder. It never follows a symlink, because a repository could commit one at its path."""

    def __init__(self, root: bytes) -> None:
        self._folder = root + b"/" + SPOOL_NAME
        self._receipts = self._folder + b"/receipts"
        self.store = Store(self._folder)

    def prepare(self) -> None:
        """Rejects symlinks and makes git ignore the folder. Call it before any write, even to `store`."""
        if link := self._symlink():
            raise ProofRunError(f"the git directory is read-only, and {printable(link)} is a symlink")
        for folder in (self._folder, self._receipts, *self.store.folders):  # every user's runs share them
            ownership.make_shared_folder(folder)
        if not os.path.lexists(self._folder + b"/.gitignore"):
            write_atomically(self._folder + b"/.gitignore", b"*\n", readable_by_all=True)

    def put(self, name: str, line: bytes) -> None:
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

    def remove(self, path: bytes) -> None:
        with suppress(OSError):  # A leftover receipt is recognised by its id, so it never counts twice.
            os.unlink(path)

    def _symlink(self) -> bytes | None:
        return next(filter(os.path.islink, (self._folder, self._receipts, *self.store.paths)), None)


def _is_closed(path: bytes) -> bool:
    """True if another user keeps it private, as the first release did."""
    return not os.access(path, os.R_OK) and not ownership.is_ours(path)
