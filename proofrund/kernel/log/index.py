"""Caches what a reader computed from a log, signed, for the next process. The cache only affects speed."""

from contextlib import suppress
from hashlib import sha256
from typing import TypeVar

import msgspec

from proofrund import __version__
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.places import cache_folder
from proofrund.kernel.log.chain import Links
from proofrund.kernel.log.history import Summary
from proofrund.kernel.log.keys import SigningKey
from proofrund.kernel.log.resumable_digest import Prefix

_FORMAT = b"proofrun log index 4 " + __version__.encode()
_SIGNATURE_SIZE = 64


class Checkpoint(msgspec.Struct):
    """The reader's state after the bytes in `prefix`. It is valid for any log that starts with them."""

    prefix: Prefix
    links: Links
    summary: Summary


class Sighting(msgspec.Struct):
    """The digest that the log's complete lines had while the file had this stamp."""

    stamp: bytes
    digest: bytes


Kept = TypeVar("Kept", Checkpoint, Sighting)


def index_folder() -> bytes:
    return cache_folder() + b"/logs"


def load(kind: type[Kept], repository: str, key: SigningKey) -> Kept | None:
    with suppress(OSError, msgspec.DecodeError):
        stored = memoryview(contents(_path(kind, repository)) or b"")
        body = stored[:-_SIGNATURE_SIZE]
        if stored[-_SIGNATURE_SIZE:] == _signature(body, key):
            return msgspec.msgpack.decode(body, type=kind)
    return None


def save(kept: Checkpoint | Sighting, repository: str, key: SigningKey) -> None:
    body = bytearray()
    msgspec.msgpack.Encoder().encode_into(kept, body)
    body += _signature(body, key)
    with suppress(OSError):
        write_atomically(_path(type(kept), repository), body)  # type: ignore[arg-type]  # Avoids a copy.


def _signature(body: memoryview | bytearray, key: SigningKey) -> bytes:
    """Signs the body and the format version. Ed25519 is deterministic, so `load` verifies by signing again.

    A different key or ProofRun version produces a different signature, so the cache is rebuilt.
    """
    return key.sign(_FORMAT + sha256(body).digest())


def _path(kind: type[Checkpoint | Sighting], repository: str) -> bytes:
    return index_folder() + f"/{repository}.{kind.__name__.lower()}".encode()
