"""Where ProofRun keeps what does not belong to a repository."""

import os
from hashlib import sha256

import platformdirs


def state_folder() -> bytes:
    return os.fsencode(platformdirs.user_state_dir("proofrun"))


def cache_folder() -> bytes:
    return os.fsencode(platformdirs.user_cache_dir("proofrun"))


def file_name_for(subject: bytes) -> bytes:
    """Names what is kept about a path or a session, whatever bytes that holds."""
    return sha256(subject).hexdigest()[:32].encode()


def variable(name: bytes, default: bytes = b"") -> bytes:
    """Returns one of this process's environment variables, as bytes."""
    return os.environb.get(name, default)
