"""Tells which image a name stands for on this machine, without starting an engine.

Podman's index of images is a file, which is read. Docker's is closed to users, so for Docker it is what
the engine said when ProofRun last asked.
"""

import os
import re
from contextlib import suppress

import msgspec

from proofrund.kernel.context.packages import Listing
from proofrund.kernel.host import ownership
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.places import file_name_for, state_folder, variable


class Sighting(msgspec.Struct, frozen=True):
    """What an engine last said about a name."""

    id: str
    """Empty if it had no such image."""
    index: bytes = b""
    """The file in which podman lists that image."""
    env: dict[str, str] = {}


class _Stored(msgspec.Struct):
    id: str
    names: list[str] = []
    digest: str = ""


def remember(name: str, sighting: Sighting) -> None:
    path, data = _note_path(name), msgspec.msgpack.encode(sighting)
    with suppress(OSError):  # a sandbox may forbid it; the receipt is then STALE at worst
        if contents(path) != data:
            write_atomically(path, data)


def confirmed(name: str) -> Sighting | None:
    """Returns the last sighting, if podman's index shows that it still holds."""
    seen = _last_seen(name)
    return seen if seen and seen.index and _in_index(name, seen.index, "") == seen.id else None


def image_now(name: str) -> Listing:
    note, seen = _note_path(name), _last_seen(name)
    index = seen.index if seen and seen.id else _usual_index()
    found = _in_index(name, index, seen.id if seen else "") if index else seen and seen.id
    return Listing({name.encode(): found.encode()} if found else {}, [note, index] if index else [note])


def index_listing(image_id: str, layer: str) -> bytes:
    """Returns podman's index that lists the image, if it can be read. `layer` is a folder of the image."""
    beside = os.path.normpath(os.fsencode(layer) + b"/../../../overlay-images/images.json")
    listing = (index for index in (beside, _usual_index()) if image_id in (s.id for s in _stored(index)))
    return next(listing, b"")


def _last_seen(name: str) -> Sighting | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.msgpack.decode(contents(_note_path(name)) or b"", type=Sighting)
    return None


def _in_index(name: str, index: bytes, last_id: str) -> str:
    stored = _stored(index)
    if "@" in name or re.fullmatch("(sha256:)?[0-9a-f]{12,64}", name):  # it can mean only one image
        digest = name.rpartition(":")[2]
        return next((s.id for s in stored if s.id == last_id or digest in s.digest + s.id), "")
    tagged = name if ":" in name.rpartition("/")[2] else f"{name}:latest"
    spellings = {tagged, re.sub(r"^docker\.io/(?=[^/]+$)", "docker.io/library/", tagged)}
    if exact := [s.id for s in stored if spellings.intersection(s.names)]:
        return exact[0]
    # Podman completes a short name with a registry. Among several, only podman knows which one it takes.
    completed = re.compile(rf"[^/]+/(library/)?{re.escape(tagged)}")
    ids = {s.id for s in stored if any(map(completed.fullmatch, s.names))}
    return ids.pop() if len(ids) == 1 else last_id if last_id in ids else ""


def _stored(index: bytes) -> list[_Stored]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(contents(index) or b"", type=list[_Stored])
    return []


def _usual_index() -> bytes:
    data = variable(b"XDG_DATA_HOME") or os.path.expanduser(b"~/.local/share")
    return (data if ownership.user_id() else b"/var/lib") + b"/containers/storage/overlay-images/images.json"


def _note_path(name: str) -> bytes:
    return state_folder() + b"/images/" + file_name_for(name.encode())
