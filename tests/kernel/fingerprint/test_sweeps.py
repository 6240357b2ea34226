"""A sweep skips the listing of unchanged folders and shares its stat calls, and still misses nothing."""

import os
import time
from contextlib import closing
from functools import partial

import pytest

from proofrund.kernel.fingerprint.feeds.portable import WatchfilesFeed
from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.host import files, stat_workers
from proofrund.kernel.host.file_systems import stamps_folders
from tests.kernel.fingerprint.tracking import assert_current, following
from tests.support import until


def settled(repo):
    """A tracker that gets no events, and trusts every stamp."""
    tracker = Tracker(os.fsencode(repo.path), (), lambda: None)
    time.sleep(0.06)
    tracker.snapshot()
    tracker.snapshot()
    return tracker


def test_a_placeholder_that_is_filled_is_covered(repo):
    (repo.path / "src/.env").touch(0o444)
    tracker = settled(repo)
    repo.sh("chmod +w src/.env; echo x >src/.env")
    assert b"src/.env" in dict(tracker.snapshot().tree.walk())


def test_rules_that_ignore_themselves_are_read(repo):
    repo.write("src/.gitignore", ".gitignore\n*.o\n")
    repo.write("src/a.o", "")
    tracker = settled(repo)
    repo.write("src/.gitignore", ".gitignore\n")
    assert b"src/a.o" in dict(tracker.snapshot().tree.walk())


def test_a_folder_replaced_by_a_link_to_itself_is_seen(repo, out):
    repo.write("src/deep/file", "")
    tracker = settled(repo)
    repo.sh(f"mv src {out}/src; ln -s {out}/src src")
    assert_current(tracker, repo.path)


def test_folder_stamps_are_trusted_only_on_known_file_systems(repo):
    assert stamps_folders(os.fsencode(repo.path))
    assert not stamps_folders(b"/dev/pts")


def test_workers_report_changes_and_may_die(repo):
    folder = os.fsencode(repo.path / "src")
    time.sleep(0.06)
    same = (folder, {b"app.txt": files.reread(folder + b"/app.txt", None)}, files.stamp_at(folder))
    folders = [same] * 20_000
    folders[::1000] = [(folder + b"/" * n, {b"app.txt": b"other"}, same[2]) for n in range(20)]

    def is_shared():
        assert stat_workers.changed_among(folders, in_parallel=True) == [each[0] for each in folders[::1000]]
        return stat_workers._idle or stat_workers._CPUS == 1

    for _ in range(2):
        until(is_shared)
        is_shared()
        for worker in list(stat_workers._idle):
            worker._process.kill()


@pytest.fixture
def silent(repo, monkeypatch):
    """A tracker on the portable feed, whose every event is lost."""
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchfiles")
    with following(repo.path) as tracker:
        tracker.feed.close()
        tracker.feed._retry_at = float("inf")
        yield tracker


def test_a_run_never_starts_from_a_sweep_older_than_its_request(repo, silent):
    silent.snapshot()
    repo.write("src/new", "")
    with silent.watching(no_progress, asked_at=time.monotonic()) as (start, _):
        assert b"src/new" in dict(start.tree.walk())


def test_a_run_sweeps_again_after_a_pause(repo, silent):
    asked_at = time.monotonic()
    silent.snapshot()
    repo.write("src/new", "")
    time.sleep(0.06)
    with silent.watching(no_progress, asked_at) as (start, _):
        assert b"src/new" in dict(start.tree.walk())


def test_a_run_may_start_from_the_sweep_before_it_and_still_finds_an_edit_in_between(repo, silent):
    def skips_its_first_sweep():
        asked_at, text = time.monotonic(), os.urandom(8).hex()
        before = silent.snapshot().tree.digest
        repo.write("src/app.txt", text)
        with silent.watching(no_progress, asked_at) as (start, changes):
            silent.conclude(changes)
        is_skipped = start.tree.digest == before
        assert changes.disturbed == ({b"src/app.txt"} if is_skipped else set())
        return is_skipped

    until(skips_its_first_sweep)


def test_the_portable_feed_reports_each_event_to_a_later_drain(repo):
    feed = WatchfilesFeed(os.fsencode(repo.path), "")
    seen = set()

    def has_seen(name):
        seen.update(path for _, path in feed.drain())
        return name.encode() in seen

    with closing(feed):
        for name in map(str, range(20)):
            repo.write(name, "")
            until(partial(has_seen, name))
    assert len(seen) >= 20
