"""Decides when an `auto` check should run again.

A check that writes its own inputs would rerun forever, and file events do not say who wrote a file. So the
loop is recognised by its pattern. A run is disturbed if its inputs change while it runs. Each disturbed run
adds strikes, and reruns stop at the limit. A result, or an edit made while nothing runs, clears the strikes.

Checks can also change each other's context, and earn a result each time. So reruns for a changed context are
counted apart, and that count is cleared only when no check can have been the cause.
"""

from collections.abc import Collection, Hashable

_SETTLE_SECONDS = 0.3
_MAX_STRIKES = 4
_MAX_TIMING_RESETS = 20
_MAX_CONTEXT_RERUNS = 3
_REMEMBERED_EDITS = 1000


class Reruns:
    """The rerun state of one check."""

    def __init__(self) -> None:
        self._strikes = 0
        self._context_reruns = 0
        self._timing_resets = 0
        self._disturbed_after: float | None = None
        self._tried: Hashable = None
        self._users_files: set[bytes] = set()

    @property
    def settle_seconds(self) -> float:
        """How long to wait after an edit. It grows with each strike, so the next edit falls between runs."""
        return _SETTLE_SECONDS * (1 + self._strikes + self._context_reruns)

    def edited_between_runs(self, paths: Collection[bytes]) -> None:
        self._reset()
        kept = self._users_files if len(self._users_files) < _REMEMBERED_EDITS else set()
        self._users_files = kept | set(paths)

    def has_result(self) -> None:
        """Records that the check has a PASS or FAIL for the current code."""
        self._reset()

    def first_disturbed_after(self, seconds: float) -> None:
        """Records how far into a run its inputs first changed, and clears the strikes if that varies.

        A check writes at about the same point of each run, while a user saves at any point.
        """
        before, self._disturbed_after = self._disturbed_after, seconds
        if (
            before is not None
            and abs(seconds - before) > max(1, before / 4)
            and self._timing_resets < _MAX_TIMING_RESETS
        ):
            self._strikes, self._timing_resets = 0, self._timing_resets + 1

    def clear_context_reruns(self) -> None:
        self._context_reruns = 0

    def should_run(self, code: Hashable, for_context: bool = False) -> bool:
        """True if a run is worth trying. `for_context` says that only the check's context has changed."""
        is_untried = self._context_reruns < _MAX_CONTEXT_RERUNS if for_context else code != self._tried
        return self._strikes < _MAX_STRIKES and is_untried

    def should_cancel(self, disturbed: Collection[bytes]) -> bool:
        """True if a disturbed run should be cancelled.

        The last try is left to finish, so that its receipt can tell the user what the check writes.
        """
        return self._strikes + self._strikes_for(disturbed) < _MAX_STRIKES

    def ran(self, code: Hashable, disturbed: Collection[bytes] | None, for_context: bool = False) -> None:
        """Records a finished run. `disturbed` lists the files that changed during it, or is None."""
        if disturbed is None:
            self._tried = code
            self._context_reruns += for_context
        else:
            self._strikes += self._strikes_for(disturbed)

    def _reset(self) -> None:
        self._strikes, self._timing_resets, self._tried, self._disturbed_after = 0, 0, None, None

    def _strikes_for(self, disturbed: Collection[bytes]) -> int:
        """Returns the strikes for a disturbed run: fewer if it involves a file that the user has edited."""
        return 2 if self._users_files.isdisjoint(disturbed) else 1
