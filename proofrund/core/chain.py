"""Signed lines, and the rules by which a chain of them verifies."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from proofrund.core.errors import ProofRunError
from proofrund.core.records import FORMAT_VERSION, Entry, HeadNote, Opened, Record

Signed = TypeVar("Signed", bound=msgspec.Struct)

_OPENING = b'{"record":'
_CLOSING = re.compile(rb',"sig":"([0-9a-f]{128})"}')
_CLOSING_SIZE = 138
_RECORD = msgspec.json.Decoder(Record)


class Key(Protocol):
    @property
    def public(self) -> str: ...
    def sign(self, body: bytes) -> bytes: ...
    def verifies(self, signature: bytes, body: bytes) -> bool: ...


class Break(NamedTuple):
    record: int
    cause: str

    def __str__(self) -> str:
        return f"record {self.record} {self.cause}"


class Tip(NamedTuple):
    """The end of a chain."""

    records: int = 0
    head: str | None = None


class Checked(NamedTuple):
    """The records that verify, and what is wrong with the one after them."""

    records: list[Record]
    tip: Tip
    broken: Break | None


def seal(document: msgspec.Struct, key: Key) -> bytes:
    body = msgspec.json.encode(document)
    return b'%b%b,"sig":"%b"}' % (_OPENING, body, key.sign(body).hex().encode())


def unseal(line: bytes, kind: type[Signed], key: Key) -> Signed | None:
    """The document, if `key` signed it. Nothing is parsed before that is known."""
    try:
        return msgspec.json.decode(_body(line), type=kind) if _is_signed(line, key) else None
    except msgspec.DecodeError:
        return None


def extend(tip: Tip, entry: Entry, key: Key, now: datetime) -> tuple[bytes, Tip]:
    line = seal(Record(FORMAT_VERSION, tip.records + 1, tip.head, key.public, now, entry), key)
    return line, Tip(tip.records + 1, sha256(line).hexdigest())


def verify(lines: Iterable[bytes], key: Key, note_line: bytes | None, after: Tip = Tip()) -> Checked:  # noqa: B008
    """Check the links of the lines that follow `after`, the last signature, and the head note."""
    records: list[Record] = []
    linked: list[bytes] = []
    heads = [after.head]
    broken = None
    for seq, line in enumerate(lines, after.records + 1):
        record = _parse(line, key)
        if record is None:
            broken = Break(seq, "is not a record")
        elif record.key != key.public:
            broken = Break(seq, "is signed by a key that is not yours")
        elif (record.seq, record.prev) != (seq, heads[-1]):
            broken = Break(seq, "does not follow the record before it")
        else:
            records.append(record)
            linked.append(line)
            heads.append(sha256(line).hexdigest())
            continue
        break

    if linked and not _is_signed(linked[-1], key):
        # A good signature vouches for all that is linked before it, so the first bad one can be bisected.
        good = bisect_left(linked, True, key=lambda line: not _is_signed(line, key))
        del records[good:]
        broken = Break(after.records + good + 1, "was changed after it was signed")
    tip = Tip(after.records + len(records), heads[len(records)])
    if not broken and note_line is not None:
        broken = _against_note(unseal(note_line, HeadNote, key), records, heads, after)
    return Checked(records, tip, broken)


def _against_note(
    note: HeadNote | None, records: list[Record], heads: list[str | None], after: Tip
) -> Break | None:
    total = after.records + len(records)
    if note is None:
        return Break(total, "cannot be shown to be the last: the log's head note does not verify")
    if records and isinstance(first := records[0].entry, Opened) and first.replaces == note.head:
        return None  # a new chain whose writer could not move the note on
    if note.records > total:
        return Break(total + 1, f"is missing: the log once had {note.records} records")
    if note.records >= after.records and heads[note.records - after.records] != note.head:
        return Break(note.records, "is not the one that was written here: the log was replaced")
    return None


def _parse(line: bytes, key: Key) -> Record | None:
    try:
        record = _RECORD.decode(_body(line))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        record = None
    if record and record.v == FORMAT_VERSION:
        return record
    if _is_signed(line, key) and _body(line).startswith(b'{"v":') and b'"seq":' in line[:40]:
        raise ProofRunError("the log was written by a later version of ProofRun; upgrade this one")
    return None


def _body(line: bytes) -> bytes:
    return line[len(_OPENING) : -_CLOSING_SIZE]


def _is_signed(line: bytes, key: Key) -> bool:
    closing = _CLOSING.fullmatch(line[-_CLOSING_SIZE:])
    if not closing or not line.startswith(_OPENING):
        return False
    return key.verifies(bytes.fromhex(closing[1].decode()), _body(line))
