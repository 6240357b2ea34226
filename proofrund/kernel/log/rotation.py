"""Verifies key rotations, in which the old and the new key both sign the change."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from proofrund.kernel.log.records import Rotation


def signed_by(public: str, signature: bytes, body: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public)).verify(signature, body)
    except (InvalidSignature, ValueError):
        return False
    return True


def rotation_message(old: str, new: str, at: datetime) -> bytes:
    """Returns the message that both keys sign."""
    return b"proofrun key rotation " + msgspec.json.encode([old, new, at])


def leads_to(steps: Sequence[Rotation], key: str) -> bool:
    """True if the steps are validly signed, each follows from the one before, and the last ends at `key`."""
    for step in reversed(steps):
        body = rotation_message(step.old, step.new, step.at)
        signatures = (step.old, step.by_old), (step.new, step.by_new)
        if step.new != key or not all(signed_by(by, bytes.fromhex(sig), body) for by, sig in signatures):
            return False
        key = step.old
    return True


def since(steps: Sequence[Rotation], key: str | None) -> Sequence[Rotation]:
    """Returns the steps starting with the one that retired `key`, or none if it was not retired."""
    return next((steps[index:] for index, step in enumerate(steps) if step.old == key), ())


def came_before(moment: datetime, retirement: Rotation) -> bool:
    return moment.tzinfo is not None and moment <= retirement.at
