"""Whether the code held still while a check ran."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256

from proofrund.kernel.fingerprint.events import Event, Happened, Restamp
from proofrund.kernel.fingerprint.tree import FOLDER, Leaf, Lookup, Node

_NO_BYTES = sha256().digest()
_REWRITE_NS = 100_000_000
"""How long a file may be empty in the midst of a rewrite, where the feed does not report closes."""


class ChangesDuringRun:
    """Collects the files of `start` that had other bytes at some moment, even if that was undone."""

    def __init__(self, start: Node, started_ns: int) -> None:
        self.lost_events = False
        self._start = Lookup(start)
        self._started_ns = started_ns
        self._disturbed: set[bytes] = set()
        self._heard: set[bytes] = set()
        self._stamped_before: set[bytes] = set()
        self._unexplained: set[bytes] = set()
        self._being_written: set[bytes] = set()
        self._empty_since: dict[bytes, int] = {}

    @property
    def unexplained(self) -> set[bytes]:
        """Files that were written with no event, so nobody saw what they held in between."""
        return self._unexplained

    @property
    def found_late(self) -> set[bytes]:
        """Files that changed unseen before the run, so the run had their present bytes throughout."""
        return self._stamped_before - self._heard  # an event outweighs a stamp: clocks step, mappings lag

    @property
    def seen_disturbed(self) -> set[bytes]:
        """So far. Nothing can take a file off this list."""
        return set(self._disturbed)

    @property
    def disturbed(self) -> set[bytes]:
        return self._disturbed | self.unexplained

    def hear_exactly(self, events: Sequence[Event], tree: Node, meanwhile: Sequence[Event]) -> None:
        """`tree` was read after `events`, and `meanwhile` came while it was being read."""
        versions: Counter[bytes] = Counter()
        closed = set()  # a write through a mapping shows only as a close
        for happened, path in self._about_start(events):
            if versions[path] and happened in (Happened.WRITING, Happened.MOVED_IN):
                self._disturb(path)  # a version came and went unread
            if happened is Happened.CLOSED:
                closed.add(path)
            if happened is Happened.WRITING:
                self._being_written.add(path)
            elif happened is Happened.MOVED_IN or (
                happened is Happened.CLOSED and path in self._being_written
            ):
                self._being_written.discard(path)
                versions[path] += 1
        overwritten = {path for what, path in meanwhile if what in (Happened.WRITING, Happened.MOVED_IN)}
        now = Lookup(tree)
        for path in versions:
            if path in overwritten or now.leaf(path) != self._start.leaf(path):
                self._disturb(path)
        for path in closed - overwritten - self._being_written:
            if now.leaf(path) != self._start.leaf(path):
                self._disturb(path)

    def hear_roughly(self, events: Sequence[Event], tree: Node, now_ns: int) -> None:
        now = Lookup(tree)
        for path in {path for _, path in self._about_start(events)} | self._empty_since.keys():
            leaf, before = now.leaf(path), self._start.leaf(path)
            if leaf == before:
                self._empty_since.pop(path, None)
            elif _is_folder(leaf) and _is_folder(before):
                continue
            elif not self._may_be_rewriting(path, leaf, now_ns):
                self._disturb(path)

    def _may_be_rewriting(self, path: bytes, leaf: Leaf | None, now_ns: int) -> bool:
        is_empty = leaf is not None and leaf[1:] == _NO_BYTES
        return is_empty and now_ns - self._empty_since.setdefault(path, now_ns) <= _REWRITE_NS

    def see(self, restamps: Iterable[Restamp], feed_is_exact: bool) -> None:
        """Comes before hearing the events that led to these restamps."""
        for path, changed_by_ns, only_ctime in restamps:
            # Any other feed swept as the run began, and may be on a server whose clock is behind.
            if feed_is_exact and changed_by_ns < self._started_ns:
                self._stamped_before.add(path)
                continue
            self._stamped_before.discard(path)
            if self._start.leaf(path) and not (only_ctime and feed_is_exact):  # a new hard link does that
                self._unexplained.add(path)

    def _about_start(self, events: Sequence[Event]) -> Iterable[Event]:
        for event in events:
            if event.happened is Happened.LOST:
                self.lost_events = True
            elif self._start.leaf(event.path):
                self._heard.add(event.path)
                self._unexplained.discard(event.path)
                if event.happened is Happened.GONE:
                    self._disturb(event.path)
                yield event

    def _disturb(self, path: bytes) -> None:
        if _is_folder(self._start.leaf(path)):
            self._disturbed.update(inner for inner, _ in self._start.folder(path).walk(path + b"/"))
        else:
            self._disturbed.add(path)


def _is_folder(leaf: Leaf | None) -> bool:
    return leaf is not None and leaf[:1] == FOLDER
