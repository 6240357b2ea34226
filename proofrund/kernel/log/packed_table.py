"""Stores hundreds of thousands of fixed-size rows in a tenth of the memory of a dict."""

from functools import lru_cache
from hashlib import sha256

_NAME_SIZE = 12


class PackedTable:
    """A hash table whose buckets are byte arrays. A row is a digest of its name, then a fixed-size value."""

    def __init__(self, value_size: int, buckets: dict[int, bytearray]) -> None:
        self._value_size = value_size
        self.buckets = buckets

    def get(self, name: str) -> bytes | None:
        number, tag = _address(name)
        bucket = self.buckets.get(number, b"")
        at = bucket.find(tag)
        return None if at < 0 else bytes(bucket[at + _NAME_SIZE : at + _NAME_SIZE + self._value_size])

    def put(self, name: str, value: bytes) -> None:
        number, tag = _address(name)
        bucket = self.buckets.setdefault(number, bytearray())
        if (at := bucket.find(tag)) < 0:
            bucket += tag + value
        else:
            bucket[at + _NAME_SIZE : at + _NAME_SIZE + self._value_size] = value


@lru_cache(maxsize=16)  # a row is read and then written, and every log is asked for the same one
def _address(name: str) -> tuple[int, bytes]:
    digest = sha256(name.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[-2:]) % 2048, digest[:_NAME_SIZE]
