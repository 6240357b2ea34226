"""Lets threads wait for a change in a worktree."""

import threading


class ChangeCounter:
    def __init__(self) -> None:
        self.count = 0
        self._condition = threading.Condition()

    def announce(self) -> None:
        with self._condition:
            self.count += 1
            self._condition.notify_all()

    def wait(self, seen: int, seconds: float) -> None:
        """Blocks until the count differs from `seen`, or until `seconds` have passed."""
        with self._condition:
            self._condition.wait_for(lambda: self.count != seen, seconds)
