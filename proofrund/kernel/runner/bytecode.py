"""Stops Python and pytest from running bytecode that was compiled from an older version of a file.

Python and older pytests validate bytecode by the source's size and its mtime in whole seconds, so they can
miss a quick edit.
"""

import os
import re
import stat
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress

_PREFIX = "PYTHONPYCACHEPREFIX"
# Nothing can exist below a device, so no cache is read or written.
_NO_CACHE = "/dev/null/proofrun"
_UNCHECKED_HASH_FLAGS = b"\x01\0\0\0"  # PEP 552
_COARSEST_TIMESTAMP_NS = 2_000_000_000


def is_kept_elsewhere(env: Mapping[str, str]) -> bool:
    """True if Python may keep bytecode outside `__pycache__`."""
    return bool(env.get(_PREFIX))


class BytecodeGuard:
    """Deletes bytecode that may be stale, and remembers which cache folders are clean.

    It needs no lock: each entry is stored in one step, and two threads may safely delete the same file.
    """

    def __init__(self, margin_ns: int = _COARSEST_TIMESTAMP_NS) -> None:
        self._margin_ns = margin_ns
        self._clean: dict[bytes, tuple[int, int, int, bytes]] = {}

    def purge(
        self, folders: Iterable[tuple[bytes, bytes]], env: Mapping[str, str], tracked: Container[bytes] = ()
    ) -> dict[str, str]:
        """Deletes suspect bytecode for each (absolute folder, content digest), except in `tracked` caches.

        Returns variables to add to the run's environment. They turn caching off if suspect bytecode remains.
        """
        prefix = os.fsencode(env.get(_PREFIX, ""))
        mirrored = os.path.isabs(prefix)
        # A relative prefix names another place in every folder that Python starts in.
        safe = mirrored or not prefix
        for folder, digest in folders:
            # Even with a prefix, `python -I` and tools that reset the environment read __pycache__.
            safe &= folder not in tracked and self._purge_cache(folder + b"/__pycache__", folder, digest)
            if mirrored:
                safe &= self._purge_cache(prefix + folder.rstrip(b"/"), folder, digest)
        return {} if safe else {_PREFIX: _NO_CACHE}

    def _purge_cache(self, cache: bytes, folder: bytes, digest: bytes) -> bool:
        """Deletes the suspect files in one cache folder. Returns True if it is now safe to read."""
        try:
            info = os.lstat(cache)
            if stat.S_ISLNK(info.st_mode):
                return False  # The link's target is not ours to delete.
            state = (info.st_ino, info.st_mtime_ns, info.st_ctime_ns, digest)
            if self._clean.get(cache) == state:
                return True
            # A later write within the same clock tick would not change these timestamps.
            can_remember = time.time_ns() - info.st_ctime_ns > self._margin_ns
            for name in os.listdir(cache):
                if name.endswith(b".pyc"):
                    compiled, source = os.path.join(cache, name), os.path.join(folder, _source_name(name))
                    if not self._is_trusted(compiled, source):
                        can_remember = False
                        with suppress(FileNotFoundError):
                            os.unlink(compiled)
                    elif os.path.islink(source):
                        can_remember = False  # The digest covers the link's text, not its target.
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)
        if can_remember:
            self._clean[cache] = state
        return True

    def _is_trusted(self, compiled: bytes, source: bytes) -> bool:
        """True if the bytecode is clearly newer than its source, and is of a kind that Python validates."""
        try:
            info = os.lstat(compiled)
            # Unlike mtime, ctime cannot be set back by `cp -p`, tar or rsync.
            changed = max(os.lstat(source).st_ctime_ns, os.stat(source).st_ctime_ns)
            written = min(info.st_mtime_ns, info.st_ctime_ns)
            if not stat.S_ISREG(info.st_mode) or written - changed <= self._margin_ns:
                return False
            with open(compiled, "rb", buffering=0) as file:
                return file.read(8)[4:] != _UNCHECKED_HASH_FLAGS
        except OSError:
            return False


def _source_name(compiled: bytes) -> bytes:
    """Returns the source's name, such as `a.b.py` for `a.b.cpython-311-pytest-9.0.1.pyc`."""
    return re.sub(rb"\.(cpython-|pypy|graalpy)\d.*", b"", compiled) + b".py"
