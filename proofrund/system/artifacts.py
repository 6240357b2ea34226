"""The screenshots and traces that a run leaves, to be kept with it."""

import glob
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from proofrund.system.files import contents, stamp

MAX_ARTIFACTS = 50
MAX_ARTIFACT_BYTES = 32 << 20
"""For one run's, in all."""


class ArtifactFinder:
    """Make one before the command starts: only what the run writes is its own."""

    def __init__(self, folder: bytes, root: bytes, patterns: Sequence[str]) -> None:
        self._folder = folder
        self._root = os.path.realpath(root) + b"/" if patterns else b""
        self._patterns = patterns
        self._before = {path: stamp(info) for path, info in self._matches()}

    def written(self) -> dict[bytes, bytes]:
        """By path from the folder. What would pass a limit is left out."""
        found: dict[bytes, bytes] = {}
        room = MAX_ARTIFACT_BYTES
        for path, info in sorted(dict(self._matches()).items()):
            if stamp(info) != self._before.get(path) and info.st_size <= room and len(found) < MAX_ARTIFACTS:
                with suppress(OSError):
                    if (data := contents(path)) is not None:
                        found[os.path.relpath(path, self._folder)] = data
                        room -= len(data)
        return found

    def _matches(self) -> Iterator[tuple[bytes, os.stat_result]]:
        for pattern in self._patterns:
            body = os.fsencode(pattern.lstrip("/"))
            for match in glob.glob(body, root_dir=self._folder, recursive=True, include_hidden=True):
                top = os.path.join(self._folder, match)
                for path in [os.path.join(at, name) for at, _, names in os.walk(top) for name in names] or [
                    top
                ]:
                    with suppress(OSError):
                        if os.path.realpath(path).startswith(self._root):  # a link may lead to anything
                            yield os.path.normpath(path), os.stat(path)
