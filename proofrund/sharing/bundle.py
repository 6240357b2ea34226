"""Packs one key's receipts and their contexts for another machine, and checks what arrives."""

from collections.abc import Iterable
from datetime import datetime
from hashlib import sha256
from typing import Annotated, NamedTuple

import msgspec

from proofrund.kernel.context.parts import Context, Kind
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.chain import Chain, Key, Signer, claimed_signer, is_signed
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.records import Opened, Receipt, Record, Rotation

HEADER = b"proofrun receipts 1\n"
MAX_BYTES = 8 << 20
MAX_RECEIPTS = 2000
MAX_CONTEXT_BYTES = 1 << 20
_BYTES_AROUND_A_RECEIPT = 500
_YEARS = range(1970, 9000)
_MAX_DURATION_MS = 1 << 40


class RefusedError(ProofRunError):
    """What arrived is not a bundle that may be used."""


class Shared(NamedTuple):
    """A receipt in the form that travels."""

    receipt: Receipt
    context: bytes


class Bundle(NamedTuple):
    """Receipts whose signature has been verified, oldest first."""

    signer: str
    signed_at: datetime
    receipts: list[Shared]
    log: bytes


class _Packed(msgspec.Struct):
    log: bytes
    contexts: Annotated[list[bytes], msgspec.Meta(max_length=MAX_RECEIPTS)]


class _ClaimedKey(NamedTuple):
    public: str
    rotations: tuple[Rotation, ...] = ()


def newest_that_fit(receipts: Iterable[Shared]) -> list[Shared]:
    """Returns them oldest first. Only the oldest are dropped, so no pass outlasts a later failure."""
    kept: list[Shared] = []
    contexts: set[bytes] = set()
    size = 2 * _BYTES_AROUND_A_RECEIPT
    for each in sorted(receipts, key=lambda each: recency(each.receipt), reverse=True)[:MAX_RECEIPTS]:
        size += len(msgspec.json.encode(each.receipt)) + _BYTES_AROUND_A_RECEIPT
        size += 0 if each.context in contexts else len(each.context)
        if size > MAX_BYTES:
            break
        kept.append(each)
        contexts.add(each.context)
    return kept[::-1]


def recency(receipt: Receipt) -> tuple[datetime, bool, str]:
    """Of two runs that ended together, the failure counts as the later."""
    return receipt.finished_at, not receipt.passed, receipt.id


def pack(receipts: list[Shared], log_format: LogFormat, key: Signer, now: datetime) -> bytes:
    entries = [Opened(nonce=""), *(each.receipt for each in receipts)]
    log = b"".join(line + b"\n" for line in Chain(log_format).next_lines(entries, key, now))
    return HEADER + msgspec.msgpack.encode(_Packed(log, sorted({each.context for each in receipts})))


def unpack(data: bytes, log_format: LogFormat) -> Bundle:
    """Raises unless the key that it names has signed it. Whether to trust that key is the caller's choice."""
    if len(data) > MAX_BYTES:
        raise RefusedError(f"it is larger than {MAX_BYTES >> 20} MiB")
    if not data.startswith(HEADER):
        raise RefusedError("it holds no receipts that this version of ProofRun can read")
    try:
        packed = msgspec.msgpack.decode(data[len(HEADER) :], type=_Packed)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise RefusedError("it is damaged") from None
    return verified(packed.log, packed.contexts, log_format)


def verified(log: bytes, contexts: Iterable[bytes], log_format: LogFormat) -> Bundle:
    if log.count(b"\n") > MAX_RECEIPTS + 1:
        raise RefusedError(f"it has more than {MAX_RECEIPTS} receipts")
    lines = log.removesuffix(b"\n").split(b"\n")
    signer = claimed_signer(lines[-1])
    if not (signer and log.endswith(b"\n") and is_signed(lines[-1], signer)):
        raise RefusedError("its signature does not verify")
    opening, *records = _records(lines, _ClaimedKey(signer), log_format)
    if not isinstance(opening.entry, Opened) or not _is_a_time(opening.at):
        raise RefusedError("it does not start as a log does")
    by_digest = {sha256(each).hexdigest(): each for each in contexts if _is_a_shared_context(each)}
    receipts = []
    for record in records:
        entry = record.entry
        if not isinstance(entry, Receipt) or not _is_well_formed(entry):
            raise RefusedError(f"record {record.seq} is not a receipt")
        if not (context := by_digest.get(entry.context or "")):
            raise RefusedError(f"the context of record {record.seq} is missing or was changed")
        receipts.append(Shared(entry, context))
    return Bundle(signer, opening.at, receipts, log)


def _records(lines: list[bytes], key: Key, log_format: LogFormat) -> list[Record]:
    try:
        records, broken = Chain(log_format).admit(lines, key)
    except (ProofRunError, ValueError) as error:
        raise RefusedError(str(error)) from None
    if broken:
        raise RefusedError(str(broken))
    return records


def _is_a_time(moment: datetime) -> bool:
    return moment.tzinfo is not None and moment.year in _YEARS


def _is_well_formed(receipt: Receipt) -> bool:
    has_times = _is_a_time(receipt.started_at) and 0 <= receipt.duration_ms < _MAX_DURATION_MS
    return has_times and bool(receipt.command) and not (receipt.output or receipt.artifacts)


def _is_a_shared_context(encoded: bytes) -> bool:
    """One that names no platform or image would match on every machine."""
    if len(encoded) > MAX_CONTEXT_BYTES:
        return False
    try:
        context = msgspec.msgpack.decode(encoded, type=Context)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return False
    has_nul = any(b"\0" in name for part in context.parts for name in (part.place, *part.items))
    return bool(context.items_of(Kind.PLATFORM, Kind.IMAGE)) and not has_nul
