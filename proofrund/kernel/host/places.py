"""Locates the folders in which ProofRun keeps data outside any repository."""

import os
from hashlib import sha256


def state_folder() -> bytes:
    import platformdirs  # slow to import, and `verify` does without it

    return os.fsencode(platformdirs.user_state_dir("proofrun"))


def cache_folder() -> bytes:
    import platformdirs

    return os.fsencode(platformdirs.user_cache_dir("proofrun"))


def file_name_for(subject: bytes) -> bytes:
    """Returns a safe file name for data about a path or a session, whatever bytes `subject` holds."""
    return sha256(subject).hexdigest()[:32].encode()


def variable(name: bytes, default: bytes = b"") -> bytes:
    """Returns one of this process's environment variables, as bytes."""
    return os.environb.get(name, default)
