"""Errors in words."""

import os

from proofrund.core.errors import ProofRunError
from proofrund.core.text import printable


def failure(error: ProofRunError | OSError) -> str:
    if isinstance(error, OSError) and error.strerror:
        has_path = isinstance(error.filename, str | bytes | os.PathLike)  # it may be a descriptor
        return f"{printable(os.fsencode(error.filename))}: {error.strerror}" if has_path else error.strerror
    return "\n".join(printable(line) for line in str(error).split("\n"))


def complaint(error: ProofRunError | OSError) -> str:
    return f"error: {failure(error)}\n"
