"""Caches a value that is computed from files, until one of those files changes."""

import os
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from proofrund.kernel.host.files.readings import Reading, reread, same_version

T = TypeVar("T")


class Derived(Generic[T]):
    """A value that is recomputed only when one of the files it depends on has changed.

    `depends_on` receives the last value, if any, since a value may name further files.
    """

    value: T

    def __init__(self, compute: Callable[[], T], depends_on: Callable[[T | None], Iterable[bytes]]) -> None:
        self._compute = compute
        self._depends_on = depends_on
        self._readings: dict[bytes, Reading | None] | None = None

    def refresh(self) -> bool:
        """Recomputes the value if its files have changed. Returns whether it did."""
        if self._readings is not None and self._are_unchanged(self._readings):
            return False
        known, self._readings = self._readings or {}, None
        paths = set(self._depends_on(getattr(self, "value", None)))
        while True:
            # Read the files first, so that a change during the computation is noticed next time.
            readings = {path: reread(path, known.get(path)) for path in paths}
            self.value = self._compute()
            if (needed := set(self._depends_on(self.value))) <= paths:
                self._readings = {path: readings[path] for path in needed}
                return True
            paths |= needed

    def _are_unchanged(self, readings: dict[bytes, Reading | None]) -> bool:
        for path, known in readings.items():
            if known is None and not os.access(path, os.F_OK):  # most are missing, and raising is slow
                continue
            if (reading := reread(path, known)) is not known:
                if not same_version(reading, known):
                    return False
                readings[path] = reading
        return True
