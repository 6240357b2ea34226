"""Learns from a run's Python and Node processes what each covered file held when they overwrote it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from proofrund.kernel.host.files.whole import open_regular

_MAX_BYTES = 64 << 20
_REPORT = rb"(?<![^\0])([0-9a-f]{64}) ([^\0]{1,4096})\0"


def ask_for(reports: bytes, root: bytes, ignored: Iterable[bytes]) -> None:
    """Turns the hooks on, by telling them the worktree's root and the paths in it to leave alone."""
    with open(reports + b"/covered", "wb") as file:
        file.write(b"\0".join([root + b"/", *(path.rstrip(b"/") for path in ignored)]))


def reported(reports: bytes, root: bytes) -> dict[bytes, list[bytes]]:
    """Returns the SHA-256 of each overwritten version, by the file's path from the root."""
    by_name: defaultdict[bytes, list[bytes]] = defaultdict(list)
    with suppress(OSError):
        if file := open_regular(reports + b"/overwrites"):
            with file:
                for digest, name in re.findall(_REPORT, file.read(_MAX_BYTES)):
                    by_name[name].append(bytes.fromhex(digest.decode()))
    by_path: defaultdict[bytes, list[bytes]] = defaultdict(list)
    for name, digests in by_name.items():
        by_path[os.path.realpath(name).removeprefix(root + b"/")] += digests
    return by_path
