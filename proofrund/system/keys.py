"""The user's Ed25519 key."""

from contextlib import suppress

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from proofrund.core.errors import NoKeyError
from proofrund.core.text import printable
from proofrund.system.files import contents, write_atomically
from proofrund.system.places import state_folder


class PublicKey:
    def __init__(self, public: str) -> None:
        """From hex; a ValueError if that is no key."""
        self._public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public))
        self.public = public

    def verifies(self, signature: bytes, body: bytes) -> bool:
        try:
            self._public.verify(signature, body)
        except InvalidSignature:
            return False
        return True


class SigningKey(PublicKey):
    def __init__(self, private: Ed25519PrivateKey) -> None:
        super().__init__(private.public_key().public_bytes_raw().hex())
        self._private = private

    def sign(self, body: bytes) -> bytes:
        return self._private.sign(body)


def key_path() -> bytes:
    return state_folder() + b"/keys/signing.key"


def load_key() -> SigningKey | None:
    """None if there is none yet."""
    try:
        seed = contents(key_path())
        return (
            None
            if seed is None
            else SigningKey(Ed25519PrivateKey.from_private_bytes(bytes.fromhex(seed.decode())))
        )
    except OSError as error:
        raise NoKeyError(f"cannot read the key {printable(key_path())}: {error.strerror}") from None
    except ValueError:
        raise NoKeyError(
            f"the key {printable(key_path())} is damaged; restore it, or remove it to get a new one"
        ) from None


def load_or_make_key() -> SigningKey:
    if key := load_key():
        return key
    seed = Ed25519PrivateKey.generate().private_bytes_raw().hex().encode()
    try:
        with suppress(FileExistsError):  # another process was first
            write_atomically(key_path(), seed + b"\n", durable=True, overwrite=False)
    except OSError as error:
        raise NoKeyError(f"cannot make the key {printable(key_path())}: {error.strerror}") from None
    if key := load_key():
        return key
    raise NoKeyError(f"the key {printable(key_path())} is not a file")
