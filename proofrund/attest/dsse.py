"""Signs and verifies DSSE envelopes, which are stored one per line."""

import json
from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import msgspec

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.chain import Key, Signer
from proofrund.kernel.log.rotation import signed_by

PAYLOAD_TYPE = "application/vnd.in-toto+json"
MAX_BYTES = 16 << 20
MAX_ENVELOPES = 2000
MAX_SIGNATURES = 8


class _Signature(msgspec.Struct, kw_only=True):
    keyid: str | None = None
    sig: str


class _Envelope(msgspec.Struct, rename="camel"):
    payload: str
    payload_type: str
    signatures: Annotated[list[_Signature], msgspec.Meta(max_length=MAX_SIGNATURES)]


class Unwrapped(NamedTuple):
    payload: bytes
    signer: str
    is_bare: bool
    """True if the line is exactly as `wrap` writes it, so the signer chose every byte of it."""


def wrap(payload: bytes, key: Signer) -> bytes:
    return _line(payload, key.public, key.sign(_signed_bytes(payload)))


def unwrap(line: bytes, trusted: Sequence[Key]) -> Unwrapped | None:
    """Returns the payload if a trusted key signed it. `keyid` only says which key to try first."""
    payload, signatures = _parts(line)
    body = _signed_bytes(payload)
    for hint, signature in signatures:
        for key in sorted(trusted, key=lambda key: key.public != hint):
            if signed_by(key.public, signature, body):
                return Unwrapped(payload, key.public, line == _line(payload, key.public, signature))
    return None


def is_envelope(line: bytes) -> bool:
    return bool(_parts(line)[1])


def lines_of(document: bytes) -> list[bytes]:
    """Returns the document's non-empty lines. Raises if it exceeds the size limits."""
    lines = list(_lines(document[: MAX_BYTES + 1]))
    if len(document) > MAX_BYTES or len(lines) > MAX_ENVELOPES:
        raise ProofRunError(f"the attestations exceed {MAX_BYTES >> 20} MiB or {MAX_ENVELOPES} lines")
    return lines


def _lines(document: bytes) -> Iterator[bytes]:
    """Splits a document into non-empty UTF-8 lines.

    PowerShell's `>` writes UTF-16, and joining files leaves byte order marks in the middle.
    """
    if (encoding := json.detect_encoding(document)).startswith("utf-16"):
        document = document.decode(encoding, errors="replace").encode()
    return filter(None, (line.removeprefix(BOM_UTF8).strip() for line in document.splitlines()))


def _parts(line: bytes) -> tuple[bytes, list[tuple[str | None, bytes]]]:
    """Returns a line's payload and signatures. There are no signatures unless it is an in-toto envelope."""
    try:
        envelope = msgspec.json.decode(line, type=_Envelope)
        signatures = [(each.keyid, _from_base64(each.sig)) for each in envelope.signatures]
        return _from_base64(envelope.payload), signatures if envelope.payload_type == PAYLOAD_TYPE else []
    except (msgspec.DecodeError, ValueError, RecursionError):
        return b"", []


def _line(payload: bytes, public: str, signature: bytes) -> bytes:
    signatures = [_Signature(keyid=public, sig=b64encode(signature).decode())]
    return msgspec.json.encode(_Envelope(b64encode(payload).decode(), PAYLOAD_TYPE, signatures))


def _signed_bytes(payload: bytes) -> bytes:
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _from_base64(text: str) -> bytes:
    """Decodes standard or URL-safe base64, since DSSE allows both."""
    return b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
