"""Keeps file hashes between processes.

The cache is outside the repository, so write access to the repository is not enough to forge a hash.
"""

from contextlib import suppress
from hashlib import sha256

import msgspec

from proofrund.kernel.host.files import Reading, contents, write_atomically
from proofrund.kernel.host.places import cache_folder, file_name_for

Readings = dict[bytes, dict[bytes, Reading]]
"""File readings by folder, then by file name."""

_FORMAT = b"hashes 1"


def folder() -> bytes:
    return cache_folder() + b"/hashes"


def load(root: bytes) -> Readings:
    with suppress(OSError):
        stored = contents(_path(root)) or b""
        if stored[:32] == _checksum(stored[32:]):
            return msgspec.msgpack.decode(stored[32:], type=Readings)
    return {}


def save(root: bytes, readings: Readings) -> None:
    body = msgspec.msgpack.encode(readings)
    with suppress(OSError):  # The cache only affects speed.
        write_atomically(_path(root), _checksum(body) + body)


def _checksum(body: bytes) -> bytes:
    digest = sha256(_FORMAT)
    digest.update(body)
    return digest.digest()


def _path(root: bytes) -> bytes:
    return folder() + b"/" + file_name_for(root)
