"""Reads an archive's SQLite index, which may be one that this process cannot write."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import quote_from_bytes

from proofrund.kernel.fingerprint.tree import FOLDER, Node
from proofrund.kernel.log import listings

INDEX = b"/index.sqlite"
SCHEMA = f"""
{listings.SCHEMA};
CREATE TABLE IF NOT EXISTS contents (digest BLOB PRIMARY KEY, object_id BLOB) WITHOUT ROWID;
"""


def load_tree(database: sqlite3.Connection, digest: bytes) -> Node | None:
    folders: dict[bytes, Node] = {}
    if not (node := listings.load_node(database, digest, folders)):
        return None
    for name, leaf in node.entries().items():
        if leaf[:1] == FOLDER:
            if not (child := load_tree(database, leaf[1:])):
                return None
            folders[name] = child
    return node


def object_ids(database: sqlite3.Connection, digests: Iterable[bytes]) -> dict[bytes, bytes]:
    """Returns git's id for each of these files that the index knows."""
    query = "SELECT digest, object_id FROM contents WHERE digest = ?"
    rows = (row for digest in digests for row in database.execute(query, (digest,)))
    return {digest: found for digest, found in rows if isinstance(found, bytes) and found.isalnum()}


class OtherIndex:
    """The index of an archive that is only read. One that is missing or damaged is empty."""

    def __init__(self, folder: bytes) -> None:
        self._uri = f"file:{quote_from_bytes(folder + INDEX)}?mode=ro"

    def tree(self, digest: str) -> Node | None:
        with suppress(sqlite3.Error), self._opened() as database:
            return load_tree(database, bytes.fromhex(digest))
        return None

    def object_ids(self, digests: Iterable[bytes]) -> dict[bytes, bytes]:
        with suppress(sqlite3.Error), self._opened() as database:
            return object_ids(database, digests)
        return {}

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._uri, uri=True, timeout=60)) as database:
            yield database
