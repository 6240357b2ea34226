"""A table for hundreds of thousands of rows, at a tenth of a dict's memory."""

from hashlib import sha256

_NAME_SIZE = 12


class PackedTable:
    """Rows lie end to end in buckets, each after a digest of its name. All values have one size."""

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


def _address(name: str) -> tuple[int, bytes]:
    digest = sha256(name.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[-2:]) % 2048, digest[:_NAME_SIZE]
