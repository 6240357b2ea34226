"""Reads dbt's manifest.json and run_results.json."""

import re
from collections.abc import Callable, Iterable
from graphlib import TopologicalSorter
from typing import Any

import msgspec

from proofrund.kernel.errors import ProofRunError

_QUERIES_WHILE_COMPILING = re.compile(r"\b(run_query|statement|adapter\.execute)\s*\(")
_WRITES_ELSEWHERE = re.compile(
    r"(?is)\battach\s+(database\s+|if\s+not\s+exists\s+|or\s+replace\s+)*['\"{]"
    r"|\bexport\s+database\b|\bcopy\b[^;]*?\bto\s+['\"{]"
)


class _Needs(msgspec.Struct):
    nodes: list[str] = []
    macros: list[str] = []


class Resource(msgspec.Struct):
    unique_id: str
    resource_type: str
    name: str
    package_name: str
    original_file_path: str
    fqn: list[str] = []
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    language: str = "sql"
    raw_code: str = ""
    config: dict[str, Any] = {}
    depends_on: _Needs = msgspec.field(default_factory=_Needs)

    @property
    def table(self) -> tuple[str, str]:
        return (self.schema or "").lower(), (self.identifier or self.alias or self.name).lower()

    @property
    def materialized(self) -> str:
        return str(self.config.get("materialized", ""))

    @property
    def hooks(self) -> list[str]:
        return [hook["sql"] for when in ("pre-hook", "post-hook") for hook in self.config.get(when) or ()]


class _Macro(msgspec.Struct):
    package_name: str
    macro_sql: str
    depends_on: _Needs = msgspec.field(default_factory=_Needs)


class _ManifestFile(msgspec.Struct):
    metadata: dict[str, Any]
    nodes: dict[str, Resource]
    sources: dict[str, Resource]
    macros: dict[str, _Macro]


class DbtResult(msgspec.Struct):
    unique_id: str
    status: str
    compiled_code: str | None = None


class _ResultsFile(msgspec.Struct):
    results: list[DbtResult]


def read_results(data: bytes | None) -> list[DbtResult]:
    """Parses run_results.json. Returns [] if it is missing or invalid, as when dbt stopped early."""
    try:
        return msgspec.json.decode(data or b"", type=_ResultsFile).results
    except msgspec.DecodeError:
        return []


class DbtManifest:
    """The resources of a dbt project and the dependencies between them."""

    def __init__(self, data: bytes) -> None:
        try:
            file = msgspec.json.decode(data, type=_ManifestFile)
        except msgspec.DecodeError as error:
            raise ProofRunError(f"cannot read dbt's manifest.json: {error}") from error
        self.project_name = file.metadata.get("project_name")
        self.resources = file.nodes | file.sources
        self._macros = file.macros
        self._parents = {key: list(each.depends_on.nodes) for key, each in self.resources.items()}
        seeds = {each.table: key for key, each in file.nodes.items() if each.resource_type == "seed"}
        self.seeded_sources = {key for key, source in file.sources.items() if source.table in seeds}
        """Sources whose table is loaded by a seed. dbt does not know of that dependency."""
        for key in self.seeded_sources:
            self._parents[key].append(seeds[self.resources[key].table])
        self.in_order = [
            key for key in TopologicalSorter(self._parents).static_order() if key in self.resources
        ]

    def upstream(self, key: str) -> set[str]:
        """Returns `key` and every resource that it depends on, directly or not."""
        return _closure([key], lambda each: self._parents.get(each, ())) & self.resources.keys()

    def is_origin(self, key: str) -> bool:
        """True if the resource depends on no other."""
        return not self._parents[key]

    def may_write_elsewhere(self, resource: Resource) -> bool:
        return any(map(_WRITES_ELSEWHERE.search, self._code(resource)))

    def compiles_from_data(self, resource: Resource) -> bool:
        """True if the resource queries the database while dbt compiles it."""
        return any(map(_QUERIES_WHILE_COMPILING.search, self._code(resource)))

    def _code(self, resource: Resource) -> list[str]:
        """Returns the resource's code, its hooks and the macros that it calls, except dbt's own macros."""
        used = _closure(resource.depends_on.macros, lambda key: self._macros[key].depends_on.macros)
        macros = [self._macros[key] for key in used]
        own = [macro.macro_sql for macro in macros if macro.package_name not in ("dbt", "dbt_duckdb")]
        return [resource.raw_code, *resource.hooks, *own]


def _closure(start: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    seen, waiting = set(), list(start)
    while waiting:
        if (key := waiting.pop()) not in seen:
            seen.add(key)
            waiting += following(key)
    return seen
