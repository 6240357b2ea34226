"""Detects files that changed while a check ran, even if the change was undone before the run ended.

There are two sources. The change feed reports events, and a scan reports files whose stat stamp changed. A
file is disturbed if it was seen with other contents, or if it had contents that were never read. Rewriting a
file with the same bytes does not disturb it. Rewrites can come too fast for the scan to read each one, so
hooks in the run's own processes read a file before they overwrite it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256

from proofrund.kernel.fingerprint.events import Event, Happened, Restamp
from proofrund.kernel.fingerprint.tree import FOLDER, Leaf, Lookup, Node

_NO_BYTES = sha256().digest()
_REWRITE_NS = 100_000_000
"""How long a file may be empty during a rewrite, on a feed that does not report closes."""


class ChangesDuringRun:
    """Collects the files of the `start` tree that had different contents at some moment of one run."""

    def __init__(self, start: Node, started_ns: int) -> None:
        self.lost_events = False
        self._start = Lookup(start)
        self._started_ns = started_ns
        self._disturbed: set[bytes] = set()
        self._unread: set[bytes] = set()
        self._saves: Counter[bytes] = Counter()
        self._rewrites: Counter[bytes] = Counter()
        self._reported: set[bytes] = set()
        self._changed_before_run: set[bytes] = set()
        self._unexplained: set[bytes] = set()
        self._being_written: set[bytes] = set()
        self._read_as_empty: set[bytes] = set()
        self._empty_since: dict[bytes, int] = {}

    @property
    def unexplained(self) -> set[bytes]:
        """The files that were written without an event, so their contents in between are unknown."""
        return self._unexplained

    @property
    def found_late(self) -> set[bytes]:
        """The files that changed unnoticed before the run, so the run saw only their current contents."""
        # An event overrides a timestamp, because clocks can jump and mmap writes update timestamps late.
        return self._changed_before_run - self._reported

    @property
    def seen_disturbed(self) -> set[bytes]:
        """The files known to be disturbed so far. No later event removes a file from this set."""
        return set(self._disturbed)

    @property
    def disturbed(self) -> set[bytes]:
        unread = {path for path in self._unread if self._saves[path] > self._rewrites[path]}
        return self._disturbed | unread | self.unexplained

    def record_overwrites(self, replaced: Mapping[bytes, Sequence[bytes]]) -> None:
        """Records, for each file, the SHA-256 of each version that the run itself overwrote.

        If those account for every save of a file, and are all as at the start, it never had other bytes.
        """
        for path, digests in replaced.items():
            if (leaf := self._start.leaf(path)) and set(digests) == {leaf[1:]}:
                self._rewrites[path] += len(digests)

    def apply_exact_events(self, events: Sequence[Event], tree: Node, meanwhile: Sequence[Event]) -> None:
        """Applies events from a feed that reports each save.

        `tree` was read after `events`, and the events in `meanwhile` arrived while it was being read.
        """
        versions: Counter[bytes] = Counter()
        closed = set()  # A write through mmap is reported only as a close.
        for happened, path in self._relevant_events(events):
            may_be_unread = versions[path] or path in self._read_as_empty
            if may_be_unread and happened in (Happened.WRITING, Happened.MOVED_IN):
                self._miss(path)  # The previous version was replaced before it could be read.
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
        self._saves.update(versions)
        now, unfinished = Lookup(tree), overwritten | self._being_written
        for path in versions.keys() & unfinished:
            self._miss(path)
        for path in (versions.keys() | closed) - unfinished:
            leaf = now.leaf(path)
            is_as_before = leaf == self._start.leaf(path)
            # The next rewrite empties the file just before its event is queued.
            if path in versions and _is_empty(leaf):
                (self._read_as_empty.add if is_as_before else self._miss)(path)
            elif not is_as_before:
                self._disturb(path)

    def apply_inexact_events(self, events: Sequence[Event], tree: Node, now_ns: int) -> None:
        """Applies events from any other feed, by comparing each reported path with the start tree."""
        now = Lookup(tree)
        for path in {path for _, path in self._relevant_events(events)} | self._empty_since.keys():
            leaf, before = now.leaf(path), self._start.leaf(path)
            if leaf == before:
                self._empty_since.pop(path, None)
            elif _is_folder(leaf) and _is_folder(before):
                continue
            elif not self._may_be_rewriting(path, leaf, now_ns):
                self._disturb(path)

    def _may_be_rewriting(self, path: bytes, leaf: Leaf | None, now_ns: int) -> bool:
        return _is_empty(leaf) and now_ns - self._empty_since.setdefault(path, now_ns) <= _REWRITE_NS

    def record_restamps(self, restamps: Iterable[Restamp], feed_is_exact: bool) -> None:
        """Records stat changes. Call it before applying the events that caused them."""
        for path, changed_by_ns, only_ctime in restamps:
            # With an inexact feed, every file was checked as the run began, and the files may be on a
            # server whose clock is behind.
            if feed_is_exact and changed_by_ns < self._started_ns:
                self._changed_before_run.add(path)
                continue
            self._changed_before_run.discard(path)
            self._empty_since.pop(path, None)  # If it is empty again, that is another rewrite.
            # Adding a hard link changes only the ctime.
            if self._start.leaf(path) and not (only_ctime and feed_is_exact):
                self._unexplained.add(path)

    def _relevant_events(self, events: Sequence[Event]) -> Iterable[Event]:
        """Yields the events for paths in the start tree. Also records removals and lost events."""
        for event in events:
            if event.happened is Happened.LOST:
                self.lost_events = True
            elif self._start.leaf(event.path):
                self._reported.add(event.path)
                self._unexplained.discard(event.path)
                if event.happened is Happened.GONE:
                    self._disturb(event.path)
                yield event

    def _miss(self, path: bytes) -> None:
        """Notes that the scan could not read one version of the file."""
        if _is_folder(self._start.leaf(path)):
            self._disturb(path)
        else:
            self._unread.add(path)

    def _disturb(self, path: bytes) -> None:
        if _is_folder(self._start.leaf(path)):
            self._disturbed.update(inner for inner, _ in self._start.folder(path).walk(path + b"/"))
        else:
            self._disturbed.add(path)


def _is_empty(leaf: Leaf | None) -> bool:
    return leaf is not None and leaf[1:] == _NO_BYTES


def _is_folder(leaf: Leaf | None) -> bool:
    return leaf is not None and leaf[:1] == FOLDER
