"""Stores small private records in the state folder, where a sandboxed agent cannot write."""

import os
import time
from contextlib import suppress
from typing import TypeVar

import msgspec

from proofrund.kernel.host.files.whole import contents, write_atomically
from proofrund.kernel.host.places import file_name_for, state_folder

Note = TypeVar("Note", bound=msgspec.Struct)


class Notes:
    """One folder of notes. A note that is missing or damaged reads as an empty one."""

    def __init__(self, name: bytes, kept_seconds: float = float("inf")) -> None:
        self._name = name
        self._kept_seconds = kept_seconds

    @property
    def folder(self) -> bytes:
        return state_folder() + b"/" + self._name

    def load(self, kind: type[Note], name: bytes) -> Note:
        return _read(kind, self._path(name))

    def load_all(self, kind: type[Note]) -> list[Note]:
        with suppress(OSError), os.scandir(self.folder) as notes:
            return [_read(kind, note.path) for note in notes]
        return []

    def save(self, note: msgspec.Struct, name: bytes) -> None:
        write_atomically(self._path(name), msgspec.msgpack.encode(note))

    def remove_old(self) -> None:
        with suppress(OSError), os.scandir(self.folder) as notes:
            for note in notes:
                if time.time() - note.stat().st_mtime > self._kept_seconds:
                    os.unlink(note)

    def _path(self, name: bytes) -> bytes:
        return self.folder + b"/" + file_name_for(name)


SESSION_NOTES = Notes(b"turns", kept_seconds=7 * 86400)
"""Notes that matter only during an agent's session. The daily clean-up removes old ones."""


def _read(kind: type[Note], path: bytes) -> Note:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(contents(path) or b"", type=kind)
    return kind()
