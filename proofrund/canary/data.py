"""Turns the corruptions of CSV files and DuckDB tables into attempts."""

import os
from collections.abc import Sequence
from functools import partial

from proofrund.canary.attempts import Attempt
from proofrund.canary.corruptions import Corruption, corruptions
from proofrund.canary.datasets.csv_file import CsvFile
from proofrund.canary.datasets.database import Database, DatabaseError
from proofrund.canary.datasets.files import read_dataset
from proofrund.kernel.host.files import contents
from proofrund.kernel.worktree import Project


def attempts(project: Project, files: Sequence[bytes]) -> list[Attempt]:
    """Returns an attempt for each corruption of each table in `files`, given from the worktree's root."""
    found: list[Attempt] = []
    for file in dict.fromkeys(files):
        dataset = read_dataset(project.worktree.root, file)
        tables = dataset.tables() if isinstance(dataset, Database) else [dataset.table]
        found += [attempt(file, dataset, each) for table in tables for each in corruptions(table)]
    return found


def attempt(file: bytes, dataset: CsvFile | Database, corruption: Corruption) -> Attempt:
    named = partial(Attempt, file, None, corruption.kind.value, str(corruption))
    if isinstance(dataset, CsvFile):
        content = partial(dataset.corrupted, corruption)
        # Compare with the corrupted bytes: a regenerated file may have new timestamps or row order.
        return named(content, lambda path: os.path.isfile(path) and contents(path) == content())
    damage = _TableDamage(dataset, corruption)
    return named(damage.content, damage.remains)


class _TableDamage:
    """Corrupts one table, and later tells whether the corruption is still there.

    It compares the table's rows, because a database's bytes change whenever it is opened.
    """

    def __init__(self, database: Database, corruption: Corruption) -> None:
        self._database, self._corruption = database, corruption
        self._digest: object = None

    def content(self) -> bytes | None:
        try:
            corrupted = self._database.corrupted(self._corruption)
        except DatabaseError:
            return None  # a constraint or the column's type rejects this data
        if corrupted is self._database:
            return None
        self._digest = corrupted.digest(self._corruption.table)
        return corrupted.data

    def remains(self, path: bytes) -> bool:
        try:
            return Database.read(path).digest(self._corruption.table) == self._digest
        except (OSError, DatabaseError):
            return False
