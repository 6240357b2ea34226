"""Keeps a worktree's fingerprint current: a snapshot includes every write that finished before the call.

With an exact change feed, a snapshot rescans only the paths that the feed reported. With any other feed it
sweeps, which means that it stats every file, unless the caller asks for less.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from proofrund.kernel.errors import GitError, ProofRunError
from proofrund.kernel.fingerprint import hash_cache
from proofrund.kernel.fingerprint.changes_during_run import ChangesDuringRun
from proofrund.kernel.fingerprint.events import Event, Happened
from proofrund.kernel.fingerprint.feeds import open_feed, portable_feed
from proofrund.kernel.fingerprint.feeds.base import Feed, FeedUnavailableError
from proofrund.kernel.fingerprint.hashing import Progress, no_progress
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.repository import Repository
from proofrund.kernel.fingerprint.scan import Scan
from proofrund.kernel.fingerprint.sweeper import NEVER, Sweeper, mark_changed
from proofrund.kernel.fingerprint.tree import Snapshot

_ATTEMPTS = 4
_EDITOR_SAVE_SECONDS = 0.001
"""A pause that lets an editor finish saving, so that the briefly empty file is not announced as a change."""
_FOLDERS_PER_BATCH = 8
_DELIVERY_SECONDS = 0.002
_LATE_EVENT_SECONDS = 0.5
_QUIET_SECONDS = 1
"""How often git's files are looked at while a feed that must be polled has no events."""
_pause = threading.Event().wait  # `time.sleep` raises under libfaketime.

_Mark = Callable[[Scan], None]
"""Queues what an update must look at, besides the paths of the feed's events."""


class Tracker:
    """Takes snapshots of one worktree. Until `follow` is called, each snapshot costs a sweep.

    It is safe to share between threads.
    """

    def __init__(self, root: bytes, ignore: tuple[str, ...], on_change: Callable[[], None]) -> None:
        self.feed = Feed()
        self.sweeper = Sweeper()
        self.hashing: tuple[int, int] | None = None
        self._root = root
        self._ignore = Patterns(ignore)
        self._on_change = on_change
        self._lock = threading.RLock()
        self._following = False
        self._is_closed = False
        self._scan: Scan | None = None
        self._remembered: hash_cache.Readings | None = None
        self._saved = 0
        self._backlog: list[Event] = []
        self._runs: list[ChangesDuringRun] = []
        self._run_started = threading.Event()
        self._last: Snapshot | None = None

    @property
    def folder_count(self) -> int:
        return len(self._scan.folders) if self._scan else 0

    @property
    def is_following(self) -> bool:
        return self._following

    def follow(self) -> None:
        """Starts a change feed, and a thread that hashes changed files before a snapshot needs them."""
        with self._lock:
            if not self._following:
                self._start_over(open_feed(self._root))
                self._following = self.sweeper.in_parallel = True
                threading.Thread(target=self._follow_feed, daemon=True, name="tracker").start()

    def snapshot(self, progress: Progress = no_progress, sweep: bool = True) -> Snapshot:
        """Returns the current HEAD and tree.

        Without `sweep`, it is only as accurate as the feed. That is enough for hints and for pushing STALE.
        """
        with self._locked(progress):
            return self._catch_up(self.sweeper.mark if sweep and not self.feed.exact else None, progress)

    def snapshot_from_feed(self, progress: Progress) -> Snapshot | None:
        """Returns a snapshot that trusts the feed to name every change, or None if this feed cannot."""
        with self._locked(progress):
            if self.feed.exact:
                return self._catch_up(progress=progress)
            if self.feed.can_list_changes():
                return self._catch_up(partial(self.sweeper.mark_listed, self.feed), progress, drain=False)
            return None

    def confirm(self, paths: Collection[bytes], progress: Progress) -> Snapshot:
        """Returns a snapshot in which these paths are as on disk, whatever events were lost."""
        with self._locked(progress):
            return self._catch_up(lambda scan: scan.queue.mark_paths(paths), progress, drain=False)

    def ignored(self, under: bytes) -> list[bytes]:
        """Returns the ignored paths in the folder `under`, as of the last snapshot."""
        with self._lock:
            return self._scan.folders.ignored(under) if self._scan else []

    def masked(self) -> list[bytes]:
        """Returns the tracked files that a sandbox hides from this process."""
        with self._lock:
            return sorted(self._scan.masked) if self._scan else []

    def audit(self, in_parallel: bool = False) -> None:
        """Sweeps for changes that the feed missed.

        It releases the lock every few folders, so that snapshots are not blocked.
        """
        scan = self._scan
        folders = scan.folders.possibly_changed(in_parallel) if scan else []
        for start in range(0, len(folders), _FOLDERS_PER_BATCH):
            with self._lock:
                self._catch_up(
                    partial(mark_changed, folders[start : start + _FOLDERS_PER_BATCH]), publish=False
                )
            time.sleep(0)
        if folders:
            self.snapshot(sweep=False)

    @contextmanager
    def watching(
        self, progress: Progress, asked_at: float = NEVER
    ) -> Iterator[tuple[Snapshot, ChangesDuringRun]]:
        """Yields a snapshot as a run starts, and an object that collects the changes during the block.

        A sweep that began after `asked_at` and has just ended, such as the last run's, is not repeated.
        """
        self.follow()
        with self._locked(progress):
            start = self.snapshot(progress, sweep=not self.sweeper.has_just_swept(asked_at))
            if not self.feed.exact:  # Events that came during the sweep are from before the run.
                start = self._catch_up(progress=progress)
            changes = ChangesDuringRun(start.tree, time.time_ns())
            self._runs.append(changes)
            self._run_started.set()
            self.feed.interrupt()
        try:
            yield start, changes
        finally:
            with self._lock:
                self._runs.remove(changes)
                # Nothing else will close the feed that this run started.
                if self._is_closed and not self._runs:
                    self.close()

    def conclude(self, changes: ChangesDuringRun) -> Snapshot:
        """Returns a snapshot as a run ends. On an inexact feed, it then waits briefly for late events."""
        delivered = time.monotonic() + _DELIVERY_SECONDS
        end = self.snapshot()
        if not self.feed.exact:  # No stamp shows that a folder was moved away and back.
            _pause(delivered - time.monotonic())
        deadline = time.monotonic() + _LATE_EVENT_SECONDS
        while time.monotonic() < deadline:
            with self._lock:
                self._catch_up()
                if self.feed.exact or not changes.unexplained:
                    break
            _pause(0.005)
        return end

    def save(self) -> None:
        with self._lock:
            if self._scan and self._scan.hashed != self._saved:
                hash_cache.save(self._root, self._scan.readings())
                self._saved = self._scan.hashed

    def close(self) -> None:
        """Saves the hashes and stops the feed. Later snapshots are still correct, because they sweep."""
        with self._lock:
            self.save()
            self._following, self.sweeper.in_parallel, self._is_closed = False, False, True
            self._start_over(Feed())

    def _follow_feed(self) -> None:
        """Applies the feed's events as they arrive, until the tracker is closed."""
        started = 0.0
        while self._following:
            was_woken = self._backlog or self.feed.wait(closely=bool(self._runs))
            if (
                not (was_woken or self._runs or self._has_events())
                and time.monotonic() < started + _QUIET_SECONDS
            ):
                continue
            if not self._runs:
                _pause(_EDITOR_SAVE_SECONDS)
            started = time.monotonic()
            with self._lock, suppress(ProofRunError, OSError):  # The next snapshot will report the error.
                if self._scan:
                    self._catch_up()
                else:
                    self._backlog = []
                    self.feed.drain()
            self._run_started.clear()
            if not self._runs:  # A file that never stops changing must not use a whole CPU.
                self._run_started.wait(min(2 * (time.monotonic() - started), 1))

    def _has_events(self) -> bool:
        with self._lock:
            self._backlog += self.feed.drain()
            return bool(self._backlog)

    @contextmanager
    def _locked(self, progress: Progress) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.1):
            if hashing := self.hashing:
                progress(*hashing)
        try:
            progress(0, 0)
            yield
        finally:
            self._lock.release()

    def _catch_up(
        self,
        mark: _Mark | None = None,
        progress: Progress = no_progress,
        publish: bool = True,
        drain: bool = True,
    ) -> Snapshot:
        """Updates the scan and returns a snapshot. It starts over if git fails or the feed is unavailable."""
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                snapshot = self._apply(mark, progress, drain)
                break
            except FeedUnavailableError as reason:
                self._start_over(portable_feed(self._root, str(reason)))
            except BaseException as error:
                self._start_over()
                self._on_change()
                # Git can fail when a path changes while it runs, so retry.
                if not (isinstance(error, GitError) and attempts_left):
                    raise
            finally:
                self.hashing = None
        else:
            return self._catch_up(mark, progress)
        if publish and snapshot != self._last:
            self._last = snapshot
            self._on_change()
        return snapshot

    def _apply(self, mark: _Mark | None, progress: Progress, drain: bool) -> Snapshot:
        events, self._backlog = self._backlog + (self.feed.drain() if drain or self._runs else []), []
        if events and self._runs and not self.feed.reports_saves:  # Nothing says when a rewrite is complete.
            _pause(_EDITOR_SAVE_SECONDS)
            events += self.feed.drain()
        if events and self._scan:
            self._scan.mark_events(events)
            if any(event.happened is Happened.LOST for event in events):
                self._start_over(open_feed(self._root))
        scan = self._scan or self._start_scan()
        if mark:
            mark(scan)

        def report(done: int, total: int) -> None:
            self.hashing = done, total
            progress(done, total)

        hashed = scan.hashed
        restamps = scan.update(report)
        self.sweeper.updated(scan.hashed - hashed)
        snapshot = Snapshot(self._repository.head(), scan.tree)
        if self._repository.layout != self._watched_layout:
            self._wake_on_git()
        if self._runs and self.feed.reports_saves and events:
            self._backlog = self.feed.drain()
            if self._backlog:
                self.feed.interrupt()  # The background thread is waiting on the queue that was just emptied.
        for run in self._runs:
            run.record_restamps(restamps, self.feed.exact)
            if self.feed.reports_saves:
                run.apply_exact_events(events, snapshot.tree, self._backlog)
            else:
                run.apply_inexact_events(events, snapshot.tree, time.time_ns())
        return snapshot

    def _start_scan(self) -> Scan:
        remembered = hash_cache.load(self._root) if self._remembered is None else self._remembered
        self._repository = Repository(self._root)
        self._watched_layout = self._repository.layout
        self._scan = Scan(self._repository, self._ignore, self.feed, remembered)
        self._remembered, self._saved = None, 0
        return self._scan

    def _wake_on_git(self) -> None:
        """Makes the feed wake the background thread when git's index, HEAD or branches change."""
        self._watched_layout = layout = self._repository.layout
        if layout:
            for folder in (layout.git_dir, layout.common_dir, layout.common_dir + b"/refs/heads"):
                self.feed.wake_on(folder)

    def _start_over(self, feed: Feed | None = None) -> None:
        """Discards the scan but keeps its hashes. Switches to `feed` if one is given."""
        self.sweeper.abandon()
        if self._scan:
            if not feed:
                self._scan.unwatch_all()
            self._remembered, self._scan = self._scan.readings(), None
        for run in self._runs:
            run.lost_events = True
        if feed:
            old, self.feed, self._backlog = self.feed, feed, []
            old.close()
