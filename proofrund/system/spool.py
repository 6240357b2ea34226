"""Signed receipts that wait in the worktree because the git directory is read-only."""

import os
from contextlib import suppress

from proofrund.system.coverage import SPOOL_NAME
from proofrund.system.files import contents, write_atomically

_MAX_RECEIPT_BYTES = 4 << 20


class Spool:
    def __init__(self, root: bytes) -> None:
        self.folder = root + b"/" + SPOOL_NAME
        self.receipts = self.folder + b"/receipts"

    def prepare(self) -> None:
        if not os.path.exists(self.folder + b"/.gitignore"):
            write_atomically(self.folder + b"/.gitignore", b"*\n")

    def put(self, name: str, line: bytes) -> None:
        self.prepare()
        write_atomically(self.receipts + b"/%b.json" % name.encode(), line + b"\n", durable=True)

    def lines(self) -> dict[bytes, bytes]:
        """By path. A repository can commit anything here, so nothing about it is assumed."""
        found = {}
        with suppress(OSError):
            for entry in os.scandir(self.receipts):
                with suppress(OSError):
                    if entry.name.endswith(b".json") and entry.stat().st_size <= _MAX_RECEIPT_BYTES:
                        found[entry.path] = (contents(entry.path) or b"").removesuffix(b"\n")
        return found
