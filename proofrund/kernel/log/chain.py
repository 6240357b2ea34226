"""Signs log lines, and decides whether a chain of them verifies.

Each record holds its sequence number and the hash of the previous line. A valid signature on the last line
therefore covers all earlier lines. The signing key may change only at a record that both keys signed. A chain
alone cannot reveal that its end was cut off, so a separate signed head note records how far it got.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple, Protocol, TypeVar

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.entry import BaseEntry
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.records import FORMAT_VERSION, HeadNote, KeyRotated, Opened, Record, Rotation
from proofrund.kernel.log.rotation import came_before, leads_to, signed_by, since

Signed = TypeVar("Signed", bound=msgspec.Struct)

_OPENING = b'{"record":'
_CLOSING = re.compile(rb',"sig":"([0-9a-f]{128})"}')
_CLOSING_SIZE = 138
_ANY_VERSION = re.compile(rb'{"v":\d+,"seq":')
_SIGNER = re.compile(rb',"key":"([0-9a-f]{64})"')
_MARK_SIZE = 16
_NOT_YOURS = "is signed by a key that is not yours"
_RETIRED = "is signed by a key that had been retired"
DISPLACED = f"the log does not verify: record 1 {_NOT_YOURS}"
"""What the first release recorded as `Opened.broken` when it set another key's log aside."""


class Key(Protocol):
    @property
    def public(self) -> str: ...
    @property
    def rotations(self) -> Sequence[Rotation]:
        """The known rotations that led to this key, oldest first."""


class Signer(Key, Protocol):
    def sign(self, body: bytes) -> bytes: ...


class Break(NamedTuple):
    """The number of the first record that does not verify, and the reason."""

    record: int
    cause: str

    def __str__(self) -> str:
        return f"record {self.record} {self.cause}"


class Checked(NamedTuple):
    """The records that verify, and what is wrong with the one after them."""

    records: list[Record]
    broken: Break | None


class Links(msgspec.Struct):
    """The state that another process needs to continue a chain."""

    head: str | None = None
    signer: str | None = None
    """The key of the last record."""
    replaces: str | None = None
    opened_at: datetime | None = None
    broken: str | None = None
    """Why the chain before this one was set aside."""
    marks: bytearray = bytearray()
    """The first half of each line's hash."""


class Chain:
    """The part of a log that has verified so far."""

    def __init__(self, log_format: LogFormat, links: Links | None = None) -> None:
        self._format = log_format
        self.links = links or Links()
        self._skipped = 0

    @classmethod
    def stretch(cls, log_format: LogFormat, lines: Sequence[bytes], key: Key) -> Checked:
        """Verifies lines from the middle of a log, trusting the position that the first line claims."""
        chain = cls(log_format)
        if lines and (first := _parse(log_format, lines[0], key)) and first.prev:
            chain.links.head, chain._skipped = first.prev, first.seq - 1
        return chain.admit(lines, key)

    @property
    def length(self) -> int:
        return self._skipped + len(self.links.marks) // _MARK_SIZE

    @property
    def head(self) -> str | None:
        return self.links.head

    @property
    def signer(self) -> str | None:
        return self.links.signer

    @property
    def follows_break_at(self) -> datetime | None:
        """When this chain took the place of one that did not verify, if it did."""
        return None if self.links.broken in (None, DISPLACED) else self.links.opened_at

    def descends_from(self, head: str | None) -> bool:
        """True if everything that was logged after `head` is in this chain."""
        return head == self.links.replaces or (head is not None and _mark(head) in self.links.marks)

    def next_lines(self, entries: Iterable[BaseEntry], key: Signer, now: datetime) -> list[bytes]:
        """Returns the entries as signed lines. They join the chain only when passed to `admit`."""
        return self.dated_lines(((now, entry) for entry in entries), key)

    def dated_lines(self, entries: Iterable[tuple[datetime, BaseEntry]], key: Signer) -> list[bytes]:
        lines, prev = [], self.head
        for seq, (at, entry) in enumerate(entries, self.length + 1):
            lines.append(seal(Record(FORMAT_VERSION, seq, prev, key.public, at, entry), key))
            prev = sha256(lines[-1]).hexdigest()
        return lines

    def note(self, key: Signer) -> bytes:
        """Returns a signed head note for the current end of the chain."""
        return seal(HeadNote(FORMAT_VERSION, self.length, self.head or ""), key)

    def admit(self, lines: Sequence[bytes], key: Key) -> Checked:
        """Verifies the next lines and adds them to the chain, stopping at the first bad one."""
        records, hashes, broken = self._follow_links(lines, key)
        if fault := self._untrusted_tail(records, key):
            broken, good = fault, fault.record - self.length - 1
            del records[good:], hashes[good:]
        if records and not is_signed(lines[len(records) - 1], records[-1].key):
            # A valid signature covers all earlier lines, so bisection finds the first bad one.
            good = bisect_left(
                range(len(records)), True, key=lambda n: not is_signed(lines[n], records[n].key)
            )
            del records[good:], hashes[good:]
            broken = Break(self.length + good + 1, "was changed after it was signed")
        if records and not self.length and isinstance(first := records[0].entry, Opened):
            self.links.replaces, self.links.opened_at = first.replaces, records[0].at
            self.links.broken = first.broken
        if records:
            self.links.marks += b"".join(map(_mark, hashes))
            self.links.head, self.links.signer = hashes[-1], records[-1].key
        return Checked(records, broken)

    def admit_each(self, chunks: Iterable[bytes], key: Key) -> Iterator[tuple[list[bytes], Checked]]:
        """Works like one `admit` of all the lines, but chunk by chunk to save memory. Stops at a break."""
        lines: list[bytes] = []
        for chunk in chunks:
            lines += chunk.split(b"\n")[:-1]
            if lines and (last := _parse(self._format, lines[-1], key)) and self._untrusted_tail([last], key):
                continue  # A later record may still rotate this key to a trusted one.
            checked = self.admit(lines, key)
            yield lines, checked
            if checked.broken:
                return
            lines = []
        if lines:
            yield lines, self.admit(lines, key)

    def against_note(self, line: bytes, key: Key) -> Break | None:
        """Returns a break if the chain is behind its head note or differs from it. Being ahead is fine."""
        note = read_note(line, key)
        if note is None:
            return Break(
                self.length or 1, "cannot be shown to be the last: the log's head note does not verify"
            )
        if note.head == self.links.replaces:
            return None  # This is a new chain whose writer could not update the note.
        return self.against(note)

    def against(self, note: HeadNote) -> Break | None:
        """Returns a break unless the chain holds the record that `note` names."""
        if note.records > self.length:
            return Break(self.length + 1, f"is missing: the log once reached record {note.records}")
        if not self.links.marks.startswith(_mark(note.head), (note.records - 1) * _MARK_SIZE):
            return Break(note.records, "is not the one that was written here: the log was replaced")
        return None

    def _untrusted_tail(self, records: Sequence[Record], key: Key) -> Break | None:
        """Returns a break at the first of the final records whose key is unknown or was already retired.

        A trusted key also covers the keys that rotated to it, so earlier records need no test.
        """
        retirements = {step.old: step for step in key.rotations}
        fault = None
        for record in reversed(records):
            retirement = retirements.get(record.key)
            if record.key == key.public or (retirement and came_before(record.at, retirement)):
                break
            fault = Break(record.seq, _RETIRED if retirement else _NOT_YOURS)
        return fault

    def _follow_links(self, lines: Sequence[bytes], key: Key) -> tuple[list[Record], list[str], Break | None]:
        """Parses lines while their numbers, hashes and keys follow on. It does not verify line signatures."""
        records: list[Record] = []
        hashes: list[str] = []
        prev, signer = self.head, self.signer
        for seq, line in enumerate(lines, self.length + 1):
            record = _parse(self._format, line, key)
            if record is None:
                return records, hashes, Break(seq, "is not a record")
            if isinstance(record.entry, KeyRotated):
                steps = record.entry.steps
                if signer not in (None, steps[0].old) or not leads_to(steps, record.key):
                    return records, hashes, Break(seq, "is a change of key that was not signed by both keys")
            elif signer not in (None, record.key):
                cause = _RETIRED if since(key.rotations, record.key) else _NOT_YOURS
                return records, hashes, Break(seq, cause)
            if (record.seq, record.prev) != (seq, prev):
                return records, hashes, Break(seq, "does not follow the record before it")
            prev, signer = sha256(line).hexdigest(), record.key
            records.append(record)
            hashes.append(prev)
        return records, hashes, None


def seal(document: msgspec.Struct, key: Signer) -> bytes:
    """Returns the document and its signature as one JSON line."""
    body = msgspec.json.encode(document)
    return b'%b%b,"sig":"%b"}' % (_OPENING, body, key.sign(body).hex().encode())


def unseal(line: bytes, kind: type[Signed], key: Key) -> Signed | None:
    """Returns the document if `key` signed it, or else None. The signature is verified before parsing."""
    return unseal_by(line, kind, key.public)


def unseal_by(line: bytes, kind: type[Signed], public: str) -> Signed | None:
    try:
        return msgspec.json.decode(_body(line), type=kind) if is_signed(line, public) else None
    except msgspec.DecodeError:
        return None


def read_note(line: bytes, key: Key) -> HeadNote | None:
    """Returns the head note, if this key or one of its retired predecessors signed it.

    A retired key's note is accepted until the next write, because a note only makes verification stricter.
    """
    signers = key.public, *(step.old for step in reversed(key.rotations))
    return next(filter(None, (unseal_by(line, HeadNote, signer) for signer in signers)), None)


def claimed_signer(line: bytes) -> str | None:
    """Returns the key that a record's line names, without checking anything."""
    return found[1].decode() if (found := _SIGNER.search(line, 0, 300)) else None


def record_in(log_format: LogFormat, line: bytes) -> Record | None:
    """Parses a line without verifying it."""
    try:
        return log_format.decode_record(_body(line))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def entry_in(log_format: LogFormat, line: bytes) -> BaseEntry:
    """Returns the entry in a line that has already been verified."""
    return log_format.decode_record(_body(line)).entry


def _mark(line_hash: str) -> bytes:
    return bytes.fromhex(line_hash)[:_MARK_SIZE]


def _parse(log_format: LogFormat, line: bytes, key: Key) -> Record | None:
    record = record_in(log_format, line)
    if record and record.v == FORMAT_VERSION:
        return record
    if _ANY_VERSION.match(_body(line)) and is_signed(line, key.public):
        # Reporting a break would make the next run set a valid log aside.
        raise ProofRunError("the log was written by a later version of ProofRun; upgrade this one")
    return None


def _body(line: bytes) -> bytes:
    return line[len(_OPENING) : -_CLOSING_SIZE]


def is_signed(line: bytes, public: str) -> bool:
    closing = _CLOSING.fullmatch(line[-_CLOSING_SIZE:])
    if not closing or not line.startswith(_OPENING):
        return False
    return signed_by(public, bytes.fromhex(closing[1].decode()), _body(line))
