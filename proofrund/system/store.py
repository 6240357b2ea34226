"""What receipts refer to by digest: a run's output, and the folder listings of the code it ran on."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from urllib.parse import quote_from_bytes

from proofrund.core.tree import FOLDER, Node
from proofrund.system.files import contents, write_atomically

MAX_OUTPUTS = 500
_DIGEST = re.compile(rb"[0-9a-f]{64}")


class NotStoredError(LookupError):
    pass


class Store:
    """Everything read is checked against its digest, and no status depends on any of it."""

    def __init__(self, folder: bytes) -> None:
        self._outputs = folder + b"/output"
        self._trees = folder + b"/trees.sqlite"
        self.paths = self._outputs, self._trees

    def put_output(self, output: bytes) -> None:
        if not output:
            return
        write_atomically(self._output_path(sha256(output).hexdigest()), output)
        kept = [entry for entry in os.scandir(self._outputs) if _DIGEST.fullmatch(entry.name)]
        if len(kept) > MAX_OUTPUTS:
            with suppress(FileNotFoundError):  # another run is pruning
                for entry in sorted(kept, key=lambda entry: entry.stat().st_mtime)[: MAX_OUTPUTS // 10]:
                    os.unlink(entry)

    def output(self, digest: str) -> bytes:
        output = contents(self._output_path(digest)) or b""
        if sha256(output).hexdigest() != digest:
            raise NotStoredError
        return output

    def put_tree(self, tree: Node) -> None:
        """Costs only the folders that are new."""

        def put(node: Node) -> None:
            if not database.execute("SELECT 1 FROM nodes WHERE digest = ?", (node.digest,)).fetchone():
                for name, leaf in node.entries().items():
                    if leaf[:1] == FOLDER:
                        put(node.folders[name])
                database.execute("INSERT OR IGNORE INTO nodes VALUES (?, ?)", (node.digest, node.listing))

        os.makedirs(os.path.dirname(self._trees), exist_ok=True)
        try:
            with closing(sqlite3.connect(self._trees)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS nodes (digest BLOB PRIMARY KEY, listing BLOB)")
                put(tree)
        except sqlite3.OperationalError:
            pass  # busy or full: `why` will have no list of files for this run
        except sqlite3.DatabaseError:
            os.unlink(self._trees)

    @contextmanager
    def tree(self, digest: str) -> Iterator[Node]:
        """Folders are loaded as they are visited."""

        class Children(dict[bytes, Node]):
            parent: Node

            def __missing__(self, name: bytes) -> Node:
                return load(self.parent.entries()[name][1:])

        def load(wanted: bytes) -> Node:
            row = database.execute("SELECT listing FROM nodes WHERE digest = ?", (wanted,)).fetchone()
            children = Children()
            children.parent = Node(row[0] if row and isinstance(row[0], bytes) else b"", children)
            if children.parent.digest != wanted:
                raise NotStoredError
            return children.parent

        try:
            with closing(
                sqlite3.connect(f"file:{quote_from_bytes(self._trees)}?mode=ro", uri=True)
            ) as database:
                yield load(bytes.fromhex(digest))
        except sqlite3.Error:
            raise NotStoredError from None

    def _output_path(self, digest: str) -> bytes:
        return self._outputs + b"/" + digest.encode()
