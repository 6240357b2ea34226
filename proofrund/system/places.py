"""Where ProofRun keeps what does not belong to a repository."""

import os

import platformdirs


def state_folder() -> bytes:
    return os.fsencode(platformdirs.user_state_dir("proofrun"))


def cache_folder() -> bytes:
    return os.fsencode(platformdirs.user_cache_dir("proofrun"))
