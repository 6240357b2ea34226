"""Finds the artifacts that a run wrote, such as screenshots and traces, to store them with the run."""

import glob
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from proofrund.kernel.host.files import contents, stamp
from proofrund.kernel.text import counted, printable, some_of

MAX_ARTIFACTS = 50
MAX_ARTIFACT_BYTES = 32 << 20
"""The limit for all of one run's artifacts together."""
HANDED_IN = "artifacts"
"""A folder among a run's reports. A runner leaves files there to have them kept, with no pattern declared."""


def left_out_notice(paths: Sequence[bytes]) -> str:
    return (
        f"{counted(len(paths), 'artifact')} not kept, since a run keeps at most {MAX_ARTIFACTS} files and "
        f"{MAX_ARTIFACT_BYTES >> 20} MiB: {some_of([printable(path) for path in paths[:3]], len(paths))}"
    )


class ArtifactFinder:
    """Finds the matching files that a run created or changed. Create it before the command starts."""

    def __init__(self, folder: bytes, root: bytes, patterns: Sequence[str]) -> None:
        self._folder = folder
        self._root = os.path.realpath(root) + b"/" if patterns else b""
        self._patterns = patterns
        self.left_out: list[bytes] = []
        """The files that `written` skipped."""
        self._before = {path: stamp(info) for path, info in self._matches()}

    def written(self, reports: bytes = b"") -> dict[bytes, bytes]:
        """Returns their contents by path, then those handed in. Skips any file that would exceed a limit."""
        found: dict[bytes, bytes] = {}
        room = MAX_ARTIFACT_BYTES
        matches = [(self._folder, *match) for match in sorted(dict(self._matches()).items())]
        if reports and os.path.isdir(handed := os.path.join(reports, HANDED_IN.encode())):
            inside = ArtifactFinder(handed, reports, ["*"])
            matches += [(handed, *match) for match in sorted(dict(inside._matches()).items())]
        for folder, path, info in matches:
            if stamp(info) == self._before.get(path):
                continue
            name = os.path.relpath(path, folder)
            if info.st_size > room or len(found) >= MAX_ARTIFACTS:
                self.left_out.append(name)
                continue
            with suppress(OSError):
                if (data := contents(path)) is not None and len(data) <= room:
                    found[name] = data
                    room -= len(data)
        return found

    def _matches(self) -> Iterator[tuple[bytes, os.stat_result]]:
        seen: set[bytes] = set()
        for pattern in self._patterns:
            body = os.fsencode(pattern.lstrip("/"))
            matches = glob.glob(body, root_dir=self._folder, recursive=True, include_hidden=True)
            named = {os.path.normpath(os.path.join(self._folder, match)) for match in matches}
            waiting = list(named)
            while waiting:
                if (path := waiting.pop()) in seen or not self._is_in_the_project(path):
                    continue
                seen.add(path)
                with suppress(OSError):
                    if not stat.S_ISDIR((info := os.stat(path)).st_mode):
                        yield path, info
                    elif path in named or not os.path.islink(path):  # links can form a loop
                        waiting += [os.path.join(path, name) for name in os.listdir(path)]

    def _is_in_the_project(self, path: bytes) -> bool:
        """True if the path resolves to a place inside the project and outside `.git`.

        A link may point anywhere, and `.git` holds credentials and ProofRun's own records.
        """
        real = os.path.realpath(path) + b"/"
        return real.startswith(self._root) and b".git" not in real.removeprefix(self._root).split(b"/")
