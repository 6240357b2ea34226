"""What hooks remember between events. It lies beside the key, where a sandboxed agent cannot write."""

import os
import time
from contextlib import suppress
from typing import TypeVar

import msgspec

from proofrund.core.config import Config
from proofrund.system.files import contents, write_atomically
from proofrund.system.places import file_name_for, state_folder

_KEPT_SECONDS = 7 * 86400


class Start(msgspec.Struct):
    """A project as a turn found it."""

    head: str | None
    tree: str
    config: Config
    at: float
    own_files: str | None = None
    """Only for a project that the agent was not in. It counts once this digest changes."""


class Turn(msgspec.Struct):
    """A session's present turn."""

    starts: dict[bytes, Start] = {}
    """By the project's folder."""
    blocks: int = 0
    has_ended: bool = False
    reply: str = ""
    """For a host that gives it in an event of its own."""


class Policy(msgspec.Struct):
    """What outlives a turn: the checks that were weakened, or the config that the user then accepted."""

    folder: bytes = b""
    held: Config | None = None
    accepted: Start | None = None


Note = TypeVar("Note", Turn, Policy)


def load(kind: type[Note], name: bytes) -> Note:
    return _read(kind, _path(kind, name))


def save(note: Turn | Policy, name: bytes) -> None:
    write_atomically(_path(type(note), name), msgspec.msgpack.encode(note))


def folders_with_held_checks() -> list[bytes]:
    found = []
    with suppress(OSError), os.scandir(os.path.dirname(_path(Policy, b""))) as notes:
        found = [_read(Policy, note.path) for note in notes]
    return sorted(policy.folder for policy in found if policy.held)


def forget_old_turns() -> None:
    with suppress(OSError), os.scandir(os.path.dirname(_path(Turn, b""))) as notes:
        for note in notes:
            if time.time() - note.stat().st_mtime > _KEPT_SECONDS:
                os.unlink(note)


def _read(kind: type[Note], path: bytes) -> Note:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(contents(path) or b"", type=kind)
    return kind()


def _path(kind: type[Turn | Policy], name: bytes) -> bytes:
    folder = b"/turns/" if kind is Turn else b"/policies/"
    return state_folder() + folder + file_name_for(name)
