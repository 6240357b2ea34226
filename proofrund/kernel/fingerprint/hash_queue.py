"""Collects the files that a scan must hash, and stores their new readings."""

from collections.abc import Callable

from proofrund.kernel.fingerprint.events import Restamp
from proofrund.kernel.fingerprint.hashing import Progress, read_all
from proofrund.kernel.fingerprint.repository import Repository
from proofrund.kernel.fingerprint.scanned_folder import Folder, Found
from proofrund.kernel.host import files

_FEW_CHANGES = 4
_MAX_WAITING = 4096
"""Limits the queue, because a queued file takes several times the memory of a hashed one."""


class HashQueue:
    def __init__(
        self,
        repository: Repository,
        is_current: Callable[[Folder], bool],
        on_gone: Callable[[Folder, bytes], None],
    ) -> None:
        self.hashed = 0
        self.waiting: dict[bytes, Found] = {}
        self._repository = repository
        self._is_current = is_current
        self._on_gone = on_gone
        self._hashed_earlier = 0
        self._restamps: list[Restamp] = []

    def hash_if_full(self, progress: Progress) -> None:
        if len(self.waiting) >= _MAX_WAITING:
            self._hash(progress, is_last=False)

    def finish(self, progress: Progress) -> list[Restamp]:
        """Hashes the rest. Returns the known files whose stamps changed since the last call."""
        self._hash(progress, is_last=True)
        restamps, self._restamps = self._restamps, []
        return restamps

    def _hash(self, progress: Progress, is_last: bool) -> None:
        wanted = [(path, found) for path, found in self.waiting.items() if self._is_current(found[0])]
        self.waiting = {}
        before = self.hashed - self._hashed_earlier
        self.hashed += len(wanted)
        # The total is unknown until the walk ends. A first walk hashes about as many files as git tracks.
        expected = 0 if self._hashed_earlier else len(self._repository.tracked)
        total = before + len(wanted) if is_last else max(expected, before + len(wanted) + 1)
        paths = [(self._repository.top + b"/" + path, found[2]) for path, found in wanted]
        readings = read_all(paths, lambda done, _: progress(before + done, total))
        if is_last:
            progress(total, total)
            self._hashed_earlier = self.hashed
        for (path, (folder, name, info)), reading in zip(wanted, readings, strict=True):
            known = folder.files.get(name)
            if reading is None:
                self._on_gone(folder, name)
                continue
            folder.keep(name, reading, is_one_of_few=len(wanted) <= _FEW_CHANGES)
            if known and not files.same_version(known, reading):
                only_ctime = files.differ_only_in_ctime(files.stamp_of(known), files.stamp_of(reading))
                self._restamps.append(Restamp(path, files.tick_end_ns(info), only_ctime))
