"""Reads a CSV or DuckDB file, provided that a scratch copy can replace it."""

import os
from pathlib import Path

from proofrund.canary.datasets import csv_file, database
from proofrund.canary.datasets.csv_file import CsvFile
from proofrund.canary.datasets.database import Database
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.scratch.disk import is_within
from proofrund.kernel.text import printable


def is_inside(root: bytes, file: bytes) -> bool:
    """True if the path stays in the worktree and follows no symlink.

    An absolute symlink would lead out of a scratch copy.
    """
    place = os.path.normpath(os.path.join(root, file))
    return is_within(place, root) and os.path.realpath(place) == place


def read_dataset(root: bytes, file: bytes, separator: str | None = None) -> CsvFile | Database:
    name, place = printable(file), os.path.join(root, file)
    if not is_inside(root, file):
        raise ProofRunError(
            f"{name} is outside the worktree or behind a symlink, so a copy cannot replace it"
        )
    if not os.path.isfile(place):
        raise ProofRunError(f"{name} is not a file")
    try:
        with open(place, "rb") as stream:
            is_database = database.is_database(stream.read(12))
        limit = database.SIZE_LIMIT if is_database else csv_file.SIZE_LIMIT
        if os.path.getsize(place) > limit:
            raise ProofRunError(f"{name} is over {limit >> 20} MiB; run the check on a sample")
        return (
            Database.read(place)
            if is_database
            else CsvFile(name, Path(os.fsdecode(place)).read_bytes(), separator)
        )
    except OSError as error:
        raise ProofRunError(f"cannot read {name}: {error.strerror}") from error
