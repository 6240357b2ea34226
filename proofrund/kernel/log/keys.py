"""Loads, creates and rotates the user's Ed25519 signing key, and parses lists of public keys."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from proofrund.kernel.errors import NoKeyError, ProofRunError
from proofrund.kernel.host import locks
from proofrund.kernel.host.files import contents, sync_folder, write_atomically
from proofrund.kernel.host.places import state_folder
from proofrund.kernel.log.missing_key import marker_path, note_that_key_exists, why_missing
from proofrund.kernel.log.records import Rotation
from proofrund.kernel.log.rotation import leads_to, rotation_message, signed_by
from proofrund.kernel.text import printable

KEYS_NAME = ".proofrun-keys"
MAX_KEY_FILE_BYTES = 1 << 20
_PREFIX = "ed25519:"
"""Marks a public key. A private key is also 64 hex digits, so only the prefix tells them apart."""
_EXPORTED = re.compile(_PREFIX + r"([0-9a-f]{64})(?:\s.*)?", re.IGNORECASE)
_MAYBE_PRIVATE = re.compile(r"[0-9a-fA-F]{64}|-+BEGIN .*PRIVATE KEY.*", re.DOTALL)


class PublicKey:
    rotations: tuple[Rotation, ...] = ()

    def __init__(self, public: str) -> None:
        """Takes the key in hex. Raises ValueError if it is not a valid key."""
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public))
        self.public = public

    @property
    def short(self) -> str:
        """Enough of the key for a person to tell it from others."""
        return self.public[:12]

    @property
    def exported(self) -> str:
        return _PREFIX + self.public

    def verifies(self, signature: bytes, body: bytes) -> bool:
        return signed_by(self.public, signature, body)


class SigningKey(PublicKey):
    def __init__(self, private: Ed25519PrivateKey, rotations: tuple[Rotation, ...] = ()) -> None:
        super().__init__(private.public_key().public_bytes_raw().hex())
        self._private = private
        self.rotations = rotations

    def sign(self, body: bytes) -> bytes:
        return self._private.sign(body)


def key_path() -> bytes:
    return state_folder() + b"/keys/signing.key"


def load_key() -> SigningKey | None:
    """Returns the signing key, or None if there has never been one."""
    try:
        stored = contents(key_path())
        # Read it again, since another process may have made the key and its marker meanwhile.
        if stored is None and (cause := why_missing(key_path())) and (stored := contents(key_path())) is None:
            raise NoKeyError(f"cannot read the key {printable(key_path())}: {cause}")
        return None if stored is None else _parse_key(stored)
    except OSError as error:
        raise NoKeyError(f"cannot read the key {printable(key_path())}: {error.strerror}") from None
    except (ValueError, msgspec.DecodeError):
        raise NoKeyError(
            f"the key {printable(key_path())} is damaged; restore it, "
            f"or remove it and {printable(marker_path())} to get a new one"
        ) from None


def load_or_make_key() -> SigningKey:
    key = load_key() or _make_key()
    note_that_key_exists()
    return key


def _make_key() -> SigningKey:
    seed = Ed25519PrivateKey.generate().private_bytes_raw().hex().encode()
    try:
        with suppress(FileExistsError):  # Another process created it first.
            write_atomically(key_path(), seed + b"\n", durable=True, overwrite=False)
    except OSError as error:
        raise NoKeyError(f"cannot make the key {printable(key_path())}: {error.strerror}") from None
    if key := load_key():
        return key
    raise NoKeyError(f"the key {printable(key_path())} is not a file")


@contextmanager
def held_key() -> Iterator[SigningKey]:
    """Yields the signing key, creating it if necessary, and prevents its rotation until the block ends."""
    load_or_make_key()
    with _locked(shared=True):
        yield load_or_make_key()


def digest_secret() -> bytes:
    """Returns the secret under which files of secrets are hashed. It stays the same across rotations."""
    with suppress(NoKeyError, OSError):
        return contents(key_path() + b".digests") or (
            key.sign(b"proofrun digests") if (key := load_key()) else b""
        )
    return b""


def rotate_key() -> SigningKey:
    """Replaces the signing key with a new one, and returns the new key.

    One rename stores both the key and the record of the rotation, so a crash leaves both or neither.
    """
    if not load_key():
        raise NoKeyError("there is no key to rotate; `proofrun key export` makes one")
    with _locked(shared=False):
        old, private, now = load_or_make_key(), Ed25519PrivateKey.generate(), datetime.now(UTC)
        new = SigningKey(private)
        body = rotation_message(old.public, new.public, now)
        step = Rotation(old.public, new.public, now, old.sign(body).hex(), new.sign(body).hex())
        new.rotations = (*old.rotations, step)
        lines = [private.private_bytes_raw().hex().encode(), *map(msgspec.json.encode, new.rotations), b""]
        path = os.path.realpath(key_path())
        try:
            write_atomically(key_path() + b".digests", digest_secret(), durable=True)
            write_atomically(path, b"\n".join(lines), durable=True)
        except OSError as error:
            raise NoKeyError(f"cannot replace the key {printable(path)}: {error.strerror}") from None
        sync_folder(os.path.dirname(path))
    return new


def _parse_key(stored: bytes) -> SigningKey:
    seed, *steps = stored.strip().split(b"\n")
    private = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(seed.decode()))
    key = SigningKey(private, tuple(msgspec.json.decode(step, type=Rotation) for step in steps))
    if not leads_to(key.rotations, key.public):
        raise ValueError("the rotations do not lead to this key")
    return key


def _locked(shared: bool) -> AbstractContextManager[None]:
    """Locks the key's folder. The key file gets replaced, and a read-only home cannot hold a lock file."""
    return locks.locked_folder(os.path.dirname(key_path()), shared)


def read_public_key(argument: str, path: bytes | None = None) -> list[PublicKey]:
    """Returns the key that `argument` spells out, or the keys in the file that it names, found at `path`."""
    if argument.strip().lower().startswith(_PREFIX) or _MAYBE_PRIVATE.fullmatch(argument.strip()):
        return parse_public_keys(argument.encode(errors="replace"), "the key given")
    try:
        with open(path or argument, "rb") as file:
            return parse_public_keys(file.read(MAX_KEY_FILE_BYTES + 1), printable(argument))
    except OSError as error:
        raise ProofRunError(f"cannot read the key file {printable(argument)}: {error.strerror}") from None


def parse_public_keys(source: bytes, name: str, may_be_empty: bool = False) -> list[PublicKey]:
    """Parses one key per line. Errors never quote a line: it may be a secret."""
    if len(source) > MAX_KEY_FILE_BYTES:
        raise ProofRunError(f"{name} is too large to be a list of keys")
    # PowerShell's `>` writes UTF-16.
    encoding = "utf-16" if source.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    keys = []
    for number, whole in enumerate(source.decode(encoding, errors="replace").split("\n"), 1):
        line = whole.partition("#")[0].strip()
        if found := _EXPORTED.fullmatch(line):
            keys.append(PublicKey(found[1].lower()))
        elif line:
            fault = "looks like a private key" if _MAYBE_PRIVATE.fullmatch(line) else "is not a public key"
            raise ProofRunError(
                f"line {number} of {name} {fault}; use what `proofrun key export` prints, "
                f"which is `{_PREFIX}` and 64 hex digits"
            )
    if not keys and not may_be_empty:
        raise ProofRunError(f"{name} holds no public key")
    return keys
