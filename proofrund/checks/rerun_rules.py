"""When an `auto` check should run again. Nothing says who wrote a file, so a loop is told by its pattern."""

from collections.abc import Collection, Hashable

_SETTLE_SECONDS = 0.3
_PATIENCE = 4
_PARDONS = 20
_REMEMBERED_EDITS = 1000


class Reruns:
    """Of one check. A disturbed run uses up patience; an edit made while nothing runs restores it."""

    def __init__(self) -> None:
        self._strikes = 0
        self._pardons = 0
        self._disturbed_after: float | None = None
        self._tried: Hashable = None
        self._users_files: set[bytes] = set()

    @property
    def settle_seconds(self) -> float:
        """Longer after each disturbed run, so that a user's next edit falls between runs."""
        return _SETTLE_SECONDS * (1 + self._strikes)

    def edited_between_runs(self, paths: Collection[bytes]) -> None:
        self._start_afresh()
        kept = self._users_files if len(self._users_files) < _REMEMBERED_EDITS else set()
        self._users_files = kept | set(paths)

    def has_result(self) -> None:
        self._start_afresh()

    def first_disturbed_after(self, seconds: float) -> None:
        """A check writes at much the same point of each run. A user saves at any point."""
        before, self._disturbed_after = self._disturbed_after, seconds
        if before is not None and abs(seconds - before) > max(1, before / 4) and self._pardons < _PARDONS:
            self._strikes, self._pardons = 0, self._pardons + 1

    def should_run(self, code: Hashable) -> bool:
        return self._strikes < _PATIENCE and code != self._tried

    def should_cancel(self, disturbed: Collection[bytes]) -> bool:
        """The last try is left to finish, so that its receipt can tell the user what the check writes."""
        return self._strikes + self._weight(disturbed) < _PATIENCE

    def ran(self, code: Hashable, disturbed: Collection[bytes] | None) -> None:
        if disturbed is None:
            self._tried = code
        else:
            self._strikes += self._weight(disturbed)

    def _start_afresh(self) -> None:
        self._strikes, self._pardons, self._tried, self._disturbed_after = 0, 0, None, None

    def _weight(self, disturbed: Collection[bytes]) -> int:
        return 2 if self._users_files.isdisjoint(disturbed) else 1
