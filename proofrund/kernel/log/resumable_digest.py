"""Hashes the start of a file so that another process can resume hashing, which hashlib does not allow."""

from hashlib import sha256
from typing import NamedTuple

_BLOCK = 1 << 14


class Prefix(NamedTuple):
    """The hash state after the first `size` bytes of a file."""

    size: int = 0
    blocks: bytes = bytes(32)
    """The digest of the complete blocks. Each block is hashed together with the digest of those before it."""
    rest: bytes = b""

    @property
    def digest(self) -> bytes:
        return sha256(self.blocks + self.rest).digest()

    def extended(self, more: bytes) -> "Prefix":
        data, blocks = self.rest + more, self.blocks
        whole = len(data) - len(data) % _BLOCK
        for start in range(0, whole, _BLOCK):
            blocks = sha256(blocks + data[start : start + _BLOCK]).digest()
        return Prefix(self.size + len(more), blocks, data[whole:])
