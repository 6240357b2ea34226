"""Stores folder listings by digest in the SQLite table `nodes`, for both the store and the archive."""

import sqlite3
from collections.abc import Iterable, Mapping

from proofrund.kernel.fingerprint.tree import FOLDER, Node

SCHEMA = "CREATE TABLE IF NOT EXISTS nodes (digest BLOB PRIMARY KEY, listing BLOB)"


def has_node(database: sqlite3.Connection, digest: bytes) -> bool:
    return bool(database.execute("SELECT 1 FROM nodes WHERE digest = ?", (digest,)).fetchone())


def add_node(database: sqlite3.Connection, node: Node) -> None:
    database.execute("INSERT OR IGNORE INTO nodes VALUES (?, ?)", (node.digest, node.listing))


def load_node(database: sqlite3.Connection, digest: bytes, folders: Mapping[bytes, Node]) -> Node | None:
    """Returns the node, or None if it is missing or damaged. The caller fills in `folders`."""
    row = database.execute("SELECT listing FROM nodes WHERE digest = ?", (digest,)).fetchone()
    node = Node(row[0] if row and isinstance(row[0], bytes) else b"", folders)
    return node if node.digest == digest else None


def keep_reachable(database: sqlite3.Connection, roots: Iterable[bytes]) -> set[bytes]:
    """Deletes the listings that `roots` cannot reach. Returns the digests of the reachable files."""
    waiting, folders, files = set(roots), set(), set()
    while waiting:
        digest = waiting.pop()
        folders.add(digest)
        if node := load_node(database, digest, {}):
            for leaf in node.entries().values():
                if leaf[:1] != FOLDER:
                    files.add(leaf[1:])
                elif leaf[1:] not in folders:
                    waiting.add(leaf[1:])
    unreached = [row for row in database.execute("SELECT digest FROM nodes") if row[0] not in folders]
    database.executemany("DELETE FROM nodes WHERE digest = ?", unreached)
    return files
