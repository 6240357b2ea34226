"""Reads and corrupts DuckDB files. It opens only copies, since opening a file merges its write-ahead log."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from proofrund.canary.corruptions import Column, Corruption, Holds, Kind, Table
from proofrund.canary.datasets import bad_values
from proofrund.kernel.errors import ProofRunError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

SIZE_LIMIT = 500 * 2**20
LOG_SUFFIX = b".wal"

_HOLDS: dict[Holds, str] = {
    "numbers": r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)",
    "dates": r"DATE|TIMESTAMP[\w ]*",
    "text": r"VARCHAR|UUID",
}


class DatabaseError(ProofRunError):
    """DuckDB rejected a file or a statement."""


def is_database(start: bytes) -> bool:
    return start[8:12] == b"DUCK"


class Database(NamedTuple):
    """The bytes of a DuckDB file and of its write-ahead log."""

    name: str
    """The file's name. A copy must keep it, because views use it as the name of their catalog."""
    data: bytes
    log: bytes = b""

    @classmethod
    def read(cls, path: bytes) -> "Database":
        log = b""
        with suppress(FileNotFoundError):
            log = Path(os.fsdecode(path + LOG_SUFFIX)).read_bytes()
        file = Path(os.fsdecode(path))
        return cls(file.name, file.read_bytes(), log)

    @contextmanager
    def opened(self) -> Iterator[tuple["Connection", Path]]:
        """Yields a connection to a temporary copy, and its path. SQL can reach only the copy's folder."""
        import duckdb

        with tempfile.TemporaryDirectory(prefix="proofrun-") as folder:
            file = Path(folder, self.name)
            file.write_bytes(self.data)
            if self.log:
                Path(folder, self.name + LOG_SUFFIX.decode()).write_bytes(self.log)
            try:
                with duckdb.connect(file, config={"autoinstall_known_extensions": False}) as connection:
                    connection.execute("SET allowed_directories = ?", [[folder]])
                    connection.execute("SET enable_external_access = false")
                    yield connection, file
            except duckdb.Error as error:
                reason = str(error).partition("\n")[0].replace(folder + "/", "")
                raise DatabaseError(f"{self.name}: {reason}") from error

    def tables(self) -> list[Table]:
        listing = "SELECT schema_name, table_name FROM duckdb_tables() WHERE NOT internal ORDER BY ALL"
        with self.opened() as (connection, _):
            return [_table(connection, name) for name in connection.execute(listing).fetchall()]

    def corrupted(self, corruption: Corruption) -> "Database":
        """Returns a corrupted copy, or this same object if no row changes.

        Raises DatabaseError if a constraint forbids the corruption.
        """
        with self.opened() as (connection, file):
            before = digest_of(connection, corruption.table.name)
            corrupt(connection, corruption)
            if digest_of(connection, corruption.table.name) == before:
                return self
            connection.execute("CHECKPOINT")
            return Database(self.name, file.read_bytes())

    def digest(self, table: Table) -> object:
        """Returns a digest of the table's rows that does not depend on their order."""
        with self.opened() as (connection, _):
            return digest_of(connection, table.name)


def quoted(name: Sequence[str]) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in name)


def corrupt(connection: "Connection", corruption: Corruption) -> None:
    table, rows = quoted(corruption.table.name), corruption.rows
    ordered = f"FROM {table} ORDER BY rowid"
    hit = f"rowid IN (SELECT rowid {ordered} LIMIT {len(rows)} OFFSET {rows.start})"
    if corruption.kind is Kind.DUPLICATE_ROWS:
        stored = (quoted([name]) for name in _types(connection, table) if _is_stored(connection, table, name))
        connection.execute(f"INSERT INTO {table} BY NAME SELECT {', '.join(stored)} FROM {table}")
    elif not corruption.column:
        connection.execute(f"DELETE FROM {table} WHERE {hit}")
    else:
        column = quoted([corruption.column.name])
        declared = _types(connection, table)[corruption.column.name]
        value = bad_values.as_sql(corruption.kind, column, declared)
        if corruption.kind is Kind.DUPLICATE_KEYS:
            value = f"(SELECT {column} {ordered} LIMIT 1 OFFSET {corruption.key_source_row})"
        connection.execute(f"UPDATE {table} SET {column} = {value} WHERE {hit}")


def _types(connection: "Connection", table: str) -> dict[str, str]:
    return {name: declared for name, declared, *_ in connection.execute(f"DESCRIBE {table}").fetchall()}


def _is_stored(connection: "Connection", table: str, name: str) -> bool:
    """True unless the column is generated.

    DuckDB's catalog does not mark generated columns, but DuckDB refuses to update one.
    """
    import duckdb

    try:
        connection.execute(f"EXPLAIN UPDATE {table} SET {quoted([name])} = NULL")
    except duckdb.BinderException as error:
        return "generated column" not in str(error)
    return True


def _table(connection: "Connection", name: tuple[str, ...]) -> Table:
    types = _types(connection, quoted(name))
    columns = [quoted([column]) for column in types]
    distinct = ", ".join(f"count(DISTINCT {each}) = count({each}) AND count({each}) > 1" for each in columns)
    [(row_count, *flags)] = connection.execute(f"SELECT count(*), {distinct} FROM {quoted(name)}").fetchall()
    return Table(name, tuple(map(Column, types, map(_holds, types.values()), flags)), row_count)


def _holds(declared: str) -> Holds:
    return next((holds for holds, pattern in _HOLDS.items() if re.fullmatch(pattern, declared)), "other")


def digest_of(connection: "Connection", name: Sequence[str]) -> object:
    """Returns a digest of a table's rows. It hashes their text too, since an empty list hashes like NULL."""
    query = f"SELECT count(*), sum(hash(*COLUMNS(*), row(*COLUMNS(*))::VARCHAR)) FROM {quoted(name)}"
    return connection.execute(query).fetchall()
