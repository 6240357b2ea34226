"""Finds the seeds and sources of a dbt project, and the tests that depend on each."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from proofrund.canary.corruptions import Table
from proofrund.canary.datasets.csv_file import CsvFile
from proofrund.canary.datasets.database import Database
from proofrund.canary.datasets.files import read_dataset
from proofrund.canary.dbt.artifacts import DbtManifest, Resource
from proofrund.canary.dbt.runs import DbtRuns
from proofrund.kernel.errors import ProofRunError

_CSV_PATH = re.compile(r"'([^']+\.[ct]sv)'", re.IGNORECASE)


class Input(NamedTuple):
    """A table that can be corrupted, and the tests that depend on it."""

    file: bytes
    dataset: CsvFile | Database
    table: Table
    tests: frozenset[str]
    resource: Resource | None
    """None for data that the user named and that is not a dbt resource."""


class Inputs(NamedTuple):
    found: list[Input]
    out_of_reach: set[str]
    """Tests that also read data that cannot be corrupted, so they are never called dead."""


def data_files(runs: DbtRuns, manifest: DbtManifest) -> list[bytes]:
    """Returns the data files that a scratch copy must hold even if git ignores them."""
    files = [file for resource in manifest.resources.values() for file in _files_of(resource, runs, manifest)]
    return [file for file in (*files, runs.profile.database) if file and not file.startswith(b"../")]


def find_inputs(
    root: bytes, runs: DbtRuns, manifest: DbtManifest, tests: Collection[str], files: Sequence[bytes]
) -> Inputs:
    fed: dict[str, set[str]] = {}
    for test in tests:
        for key in filter(manifest.is_origin, manifest.upstream(test)):
            fed.setdefault(key, set()).add(test)
    tables = (
        {tuple(map(str.lower, table.name)): table for table in runs.database.tables()}
        if runs.database
        else {}
    )
    inputs = Inputs([], set())
    for key, readers in sorted(fed.items()):
        resource, found = manifest.resources[key], []
        if resource.resource_type == "source" and resource.table in tables and not _csv_paths(resource):
            assert runs.database
            assert runs.profile.database
            table = tables[resource.table]
            found.append(Input(runs.profile.database, runs.database, table, frozenset(readers), resource))
        for file in _files_of(resource, runs, manifest):
            with suppress(ProofRunError):
                if isinstance(csv := read_dataset(root, file, resource.config.get("delimiter")), CsvFile):
                    found.append(Input(file, csv, csv.table, frozenset(readers), resource))
        inputs.found.extend(found := [each for each in found if each.table.row_count])
        if _reads_data(resource) and len(found) < max(1, len(_csv_paths(resource))):
            inputs.out_of_reach.update(readers)
    known = {(each.file, each.table.name) for each in inputs.found}
    for file in dict.fromkeys(files):
        dataset = read_dataset(root, file)
        built = {each.table for each in manifest.resources.values() if file == runs.profile.database}
        for table in dataset.tables() if isinstance(dataset, Database) else [dataset.table]:
            if (file, table.name) not in known and tuple(map(str.lower, table.name)) not in built:
                inputs.found.append(Input(file, dataset, table, frozenset(tests), None))
    return inputs


def _files_of(resource: Resource, runs: DbtRuns, manifest: DbtManifest) -> list[bytes]:
    if resource.resource_type != "seed":
        folder, paths = runs.folder, _csv_paths(resource)
    elif resource.package_name == manifest.project_name:
        folder, paths = runs.profile.project_folder, [resource.original_file_path]
    else:
        return []
    return [
        os.path.normpath(os.path.join(folder, os.fsencode(path))) for path in paths if not os.path.isabs(path)
    ]


def _csv_paths(resource: Resource) -> list[str]:
    """Returns the CSV paths in a source's `external_location`, or those that a model reads directly."""
    text = resource.relation_name if resource.resource_type == "source" else resource.raw_code
    return list(dict.fromkeys(_CSV_PATH.findall(text or "")))


def _reads_data(resource: Resource) -> bool:
    """False for a query that reads no data, such as `select 1 where false`."""
    is_query = resource.resource_type in ("model", "test") and resource.language == "sql"
    return not is_query or bool(re.search(r"(?i)\bfrom\b|\{\{", resource.raw_code))
