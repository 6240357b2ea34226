"""The marks in a context that was sent to another machine, in place of what stayed behind."""

import os
import sys
from functools import cache

from proofrund.kernel.context.parts import Kind, Part

ELSEWHERE = b"//elsewhere/"
"""Stands for the folder of an environment or a program that lies outside the worktree."""
BESIDE_PROOFRUN = ELSEWHERE + b"proofrun"
"""Stands for the Python environment that ProofRun is installed in, which any call of it may seem to use."""
NOT_SHARED = b"not shared"
"""The value of a file that may be secret. It equals no present value."""
IN_THE_CODE = b"in the code"
"""The value of a `.env` that the fingerprint covers, and so has compared already."""

_OF_THE_SYSTEM = tuple(
    prefix + name
    for prefix in (b"/", b"/usr/", b"/usr/local/")
    for name in (b"bin/", b"sbin/", b"lib/", b"lib64/", b"libexec/")
)


@cache
def platform_part() -> Part:
    import platform  # slow to import

    return Part(Kind.PLATFORM, b"", {f"{sys.platform} {platform.machine()}".encode(): b"ran here"})


@cache
def proofruns_packages() -> bytes:
    import sysconfig  # slow to import

    return os.fsencode(sysconfig.get_path("purelib"))


def unshared_part(what: bytes) -> Part:
    return Part(Kind.UNSHARED, b"", {what: NOT_SHARED})


def is_outside(path: bytes) -> bool:
    return path.startswith(b"/") or b".." in path.split(b"/")


def is_private(path: bytes) -> bool:
    """True for a path that says something of one machine: it is neither the worktree's nor the system's."""
    return is_outside(path) and (b"/../" in path or not path.startswith(_OF_THE_SYSTEM))
