"""Stores what receipts refer to by digest: a run's output, and the folder listings of the code it ran on."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from urllib.parse import quote_from_bytes

from proofrund.kernel.fingerprint.tree import FOLDER, Node
from proofrund.kernel.host import ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.log import listings
from proofrund.kernel.log.expiry import Bounds, beyond

MAX_OUTPUTS = 500
MAX_OUTPUT_BYTES = 256 << 20
MAX_VERSIONS = 500
_PRUNED_OUTPUTS = Bounds(entries=MAX_OUTPUTS * 0.9, size=MAX_OUTPUT_BYTES * 0.9)
_SMALL = MAX_OUTPUT_BYTES // MAX_OUTPUTS // 10
"""Outputs up to this size reach the count limit before they fill the space that pruning leaves free."""
_CONTEXTS = Bounds(entries=2000, size=128 << 20, grace_seconds=60)
_DIGEST = re.compile(rb"[0-9a-f]{64}")


class NotStoredError(LookupError):
    pass


class Store:
    """A content-addressed store. Every read is checked against its digest, and no status depends on it."""

    def __init__(self, folder: bytes) -> None:
        self._outputs = folder + b"/output"
        self._contexts = folder + b"/contexts"
        self._trees = folder + b"/trees.sqlite"
        self.paths = self._outputs, self._trees, self._contexts
        self.folders = self._outputs, self._contexts

    def put_output(self, output: bytes) -> bool:
        """Stores an output. Returns True if it is time to prune."""
        if not output:
            return False
        write_atomically(self._output_path(sha256(output).hexdigest()), output)
        return len(output) > _SMALL or len(os.listdir(self._outputs)) > MAX_OUTPUTS

    def prune_outputs(self, needed: Collection[str], bounds: Bounds = _PRUNED_OUTPUTS) -> None:
        for path in beyond(self._outputs, bounds, lambda n: not _DIGEST.fullmatch(n) or n.decode() in needed):
            with suppress(FileNotFoundError):  # Another process may be pruning too.
                os.unlink(path)

    def output(self, digest: str) -> bytes:
        return _with_digest(self._output_path(digest), digest)

    def put_context(self, context: bytes) -> None:
        """The oldest go once there are too many. Their receipts are then STALE."""
        path = self._contexts + b"/" + sha256(context).hexdigest().encode()
        with suppress(OSError):
            if contents(path) == context:
                return os.utime(path)
        write_atomically(path, context, readable_by_all=True)
        ownership.let_all_read(self._contexts)
        if len(context) > _SMALL or len(os.listdir(self._contexts)) > _CONTEXTS.entries * 1.1:
            for old in beyond(self._contexts, _CONTEXTS):
                with suppress(FileNotFoundError):  # another run is pruning
                    os.unlink(old)
        return None

    def context(self, digest: str) -> bytes:
        return _with_digest(self._contexts + b"/" + digest.encode(), digest)

    def put_tree(self, tree: Node) -> bool:
        """Stores the listings of the tree's new folders. Returns True if it is time to prune."""

        def put(node: Node) -> None:
            if not listings.has_node(database, node.digest):
                for name, leaf in node.entries().items():
                    if leaf[:1] == FOLDER:
                        put(node.folders[name])
                listings.add_node(database, node)

        ownership.make_folders(os.path.dirname(self._trees))
        with self._unless_unusable(), self._writing() as database:
            database.execute("INSERT OR REPLACE INTO roots VALUES (?)", (tree.digest,))
            put(tree)
            return bool(database.execute("SELECT count(*) FROM roots").fetchone()[0] > MAX_VERSIONS)
        return False

    def prune_trees(self, needed: Collection[str], newest: int = MAX_VERSIONS // 2) -> None:
        """Deletes all trees except the `needed` ones and the `newest` most recently stored."""
        if not os.path.exists(self._trees):
            return
        with self._unless_unusable(), self._writing() as database:
            recent = "SELECT rowid FROM roots ORDER BY rowid DESC LIMIT ?"
            database.execute(f"DELETE FROM roots WHERE rowid NOT IN ({recent})", (newest,))
            roots = [digest for (digest,) in database.execute("SELECT digest FROM roots")]
            listings.keep_reachable(database, [*roots, *map(bytes.fromhex, needed)])
            database.commit()
            database.execute("VACUUM")

    @contextmanager
    def tree(self, digest: str) -> Iterator[Node]:
        """Yields a stored tree, whose folders are loaded as they are visited."""

        class Children(dict[bytes, Node]):
            parent: Node

            def __missing__(self, name: bytes) -> Node:
                return load(self.parent.entries()[name][1:])

        def load(wanted: bytes) -> Node:
            children = Children()
            if not (node := listings.load_node(database, wanted, children)):
                raise NotStoredError
            children.parent = node
            return node

        read_only = f"file:{quote_from_bytes(self._trees)}?mode=ro"
        try:
            with closing(sqlite3.connect(read_only, uri=True)) as database:
                yield load(bytes.fromhex(digest))
        except sqlite3.Error:
            raise NotStoredError from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._trees)) as database, database:
            ownership.hand_over(self._trees, os.path.dirname(self._trees))
            database.execute("PRAGMA synchronous = OFF")
            database.execute(listings.SCHEMA)
            database.execute("CREATE TABLE IF NOT EXISTS roots (digest BLOB PRIMARY KEY)")
            yield database

    @contextmanager
    def _unless_unusable(self) -> Iterator[None]:
        """Suppresses SQLite errors, and deletes the database if it is corrupt."""
        try:
            yield
        except sqlite3.OperationalError:
            pass  # The database is busy or full, so `why` will list no files for this run.
        except sqlite3.DatabaseError:
            os.unlink(self._trees)

    def _output_path(self, digest: str) -> bytes:
        return self._outputs + b"/" + digest.encode()


def _with_digest(path: bytes, digest: str) -> bytes:
    data = contents(path) or b""
    if sha256(data).hexdigest() != digest:
        raise NotStoredError
    return data
