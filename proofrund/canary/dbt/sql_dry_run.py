"""Runs dbt's compiled SQL directly in DuckDB, which takes milliseconds where dbt takes seconds to start.

A dry run only rules attempts out. Only a real dbt run can show that a test fails.
"""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from proofrund.canary.corruptions import Corruption
from proofrund.canary.datasets.database import corrupt, digest_of
from proofrund.canary.dbt.artifacts import DbtManifest, Resource

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection

_STORED = ("table", "incremental")
_COMPUTED_ON_READING = ("view", "ephemeral")


class SqlDryRun:
    """Tries corruptions on a temporary copy of the database that the control run left."""

    def __init__(
        self,
        connection: "Connection",
        file: Path,
        manifest: DbtManifest,
        compiled: Mapping[str, str],
        seconds: float,
    ) -> None:
        self._connection, self._manifest, self._compiled = connection, manifest, compiled
        self._seed_file = file.with_name(file.name + ".csv")
        self._seconds = seconds
        self._lock = threading.Lock()
        self._plain_sql: dict[str, bool] = {}

    def loads_like_dbt(self, seed: Resource, content: bytes) -> bool:
        """True if loading the seed's `content` here produces the same rows as dbt did."""
        import duckdb

        try:
            with self._rolled_back():
                before = digest_of(self._connection, seed.table)
                self._load(seed, content)
                return digest_of(self._connection, seed.table) == before
        except duckdb.Error:
            return False

    def passing_with_seed(self, seed: Resource, content: bytes, tests: Collection[str]) -> set[str]:
        return self._sure_to_pass(lambda: self._load(seed, content), tests)

    def passing_with_source(self, corruption: Corruption, tests: Collection[str]) -> set[str]:
        return self._sure_to_pass(lambda: corrupt(self._connection, corruption), tests)

    def _sure_to_pass(self, damage: Callable[[], None], tests: Collection[str]) -> set[str]:
        """Applies `damage` and returns the tests that are sure to pass. After an error it returns none."""
        import duckdb

        upstream = {test: self._manifest.upstream(test) for test in tests}
        tests = [test for test in tests if all(map(self._is_plain_sql, upstream[test]))]
        if not tests:
            return set()
        needed = set().union(*(upstream[test] for test in tests))
        try:
            with self._rolled_back():
                damage()
                for key in self._manifest.in_order:
                    if key in needed and (model := self._manifest.resources[key]).materialized in _STORED:
                        self._connection.execute(
                            f"CREATE OR REPLACE TABLE {model.relation_name} AS (\n{self._compiled[key]}\n)"
                        )
                return {test for test in tests if self._passes(test)}
        except duckdb.Error:
            return set()

    def _is_plain_sql(self, key: str) -> bool:
        if key not in self._plain_sql:
            self._plain_sql[key] = self._does_as_compiled(self._manifest.resources[key])
        return self._plain_sql[key]

    def _does_as_compiled(self, resource: Resource) -> bool:
        """True if running the resource's compiled SQL does all that dbt would do."""
        if resource.hooks or resource.language != "sql" or self._manifest.compiles_from_data(resource):
            return False
        if resource.resource_type in ("seed", "source") or resource.materialized in _COMPUTED_ON_READING:
            return True
        if resource.resource_type == "test":
            # Under the default rule, a test that selects no rows passes.
            rule = [
                str(resource.config.get(name)).replace(" ", "")
                for name in ("fail_calc", "error_if", "warn_if")
            ]
            return rule == ["count(*)", "!=0", "!=0"] and resource.unique_id in self._compiled
        return resource.materialized in _STORED and resource.unique_id in self._compiled

    def _passes(self, test: str) -> bool:
        return not self._connection.execute(f"SELECT 1 FROM (\n{self._compiled[test]}\n) LIMIT 1").fetchall()

    def _load(self, seed: Resource, content: bytes) -> None:
        self._seed_file.write_bytes(content)
        self._connection.execute(f"DELETE FROM {seed.relation_name}")
        self._connection.execute(
            f"INSERT INTO {seed.relation_name} FROM read_csv(?, header=true, all_varchar=true, delim=?)",
            [str(self._seed_file), seed.config.get("delimiter", ",")],
        )

    @contextmanager
    def _rolled_back(self) -> Iterator[None]:
        """Runs the block in a transaction with a time limit, and rolls it back."""
        with self._lock:
            # Duplicate keys can make a join very slow.
            timer = threading.Timer(self._seconds, self._connection.interrupt)
            self._connection.begin()
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()
                self._connection.rollback()
