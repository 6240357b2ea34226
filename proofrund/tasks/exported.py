"""Writes and reads the file of done tasks that a clone or CI can recheck.

The file is not signed, and is never taken into the log.
"""

import codecs
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.files.whole import open_regular, write_atomically
from proofrund.kernel.text import as_json, printable
from proofrund.tasks.records import DoneTask

_MAX_MIB = 64


class TaskFile(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    schema: Literal["proofrun-tasks/v1"]
    project: str
    """The folder of the tasks' config, relative to the worktree's root."""
    tasks: tuple[DoneTask, ...]


def read(path: bytes) -> TaskFile:
    if not (file := open_regular(path)):
        raise ProofRunError(f"{printable(path)} is not a file")
    with file:
        data = file.read((_MAX_MIB << 20) + 1)
    if len(data) > _MAX_MIB << 20:
        raise ProofRunError(f"{printable(path)} is larger than {_MAX_MIB} MiB")
    try:
        return msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=TaskFile)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ProofRunError(f"{printable(path)} is not a file of exported tasks: {error}") from None


def write(path: bytes, tasks: TaskFile) -> None:
    """Replaces only an empty file or an earlier export."""
    with suppress(FileNotFoundError):
        if os.stat(path).st_size or not os.path.isfile(path):
            try:
                read(path)
            except ProofRunError as error:
                raise ProofRunError(f"{error}; it was left as it is") from None
    write_atomically(path, as_json(tasks).encode(), readable_by_all=True)


def obstacles(tasks: TaskFile, inner_path: bytes | None) -> Iterator[str]:
    """Yields why a task could not hold in a clone. `inner_path` is the file's path from the root."""
    for task in tasks.tasks:
        if any(measure.hidden for measure in task.measures):
            yield f"task {task.id} rests on a secret, which only your key can compare"
        for proof in task.proofs:
            if proof.kind == "fix":
                yield f"task {task.id} rests on a fix, whose verdict stays in this worktree"
            elif proof.kind == "file" and inner_path and _holds(proof.name.encode(), inner_path):
                yield f"task {task.id} rests on {printable(proof.name)}, which this file changes"


def _holds(place: bytes, path: bytes) -> bool:
    return not path.startswith(b"../") and (place == b"." or (path + b"/").startswith(place + b"/"))
