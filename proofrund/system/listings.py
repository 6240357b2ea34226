"""Pruning a database's `nodes` table, which holds folder listings by their digests."""

import sqlite3
from collections.abc import Iterable

from proofrund.core.tree import FOLDER, Node


def keep_reachable(database: sqlite3.Connection, roots: Iterable[bytes]) -> set[bytes]:
    """Deletes the folders that are under none of `roots`. Gives the digests of the files that are."""
    waiting, folders, files = set(roots), set(), set()
    while waiting:
        folders.add(digest := waiting.pop())
        row = database.execute("SELECT listing FROM nodes WHERE digest = ?", (digest,)).fetchone()
        if row and isinstance(row[0], bytes) and (node := Node(row[0], {})).digest == digest:
            for leaf in node.entries().values():
                if leaf[:1] != FOLDER:
                    files.add(leaf[1:])
                elif leaf[1:] not in folders:
                    waiting.add(leaf[1:])
    unreached = [row for row in database.execute("SELECT digest FROM nodes") if row[0] not in folders]
    database.executemany("DELETE FROM nodes WHERE digest = ?", unreached)
    return files
