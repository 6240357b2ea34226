import errno
import sys

import pytest

from proofrund.kernel.fingerprint.hashing import no_progress
from tests.kernel.fingerprint.tracking import assert_current, following
from tests.support import until

MODULE = "proofrund.kernel.fingerprint.feeds.covered_folders"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere one watch covers a whole tree")


def test_a_huge_ignored_folder_is_not_watched_in_place_of_inotify(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchfiles")
    repo.write(".gitignore", "node_modules/\n")
    monkeypatch.setattr(f"{MODULE}.MAX_FOLDERS_FOR_WATCHFILES", 100)
    for number in range(100):
        (repo.path / f"node_modules/store/{number}").mkdir(parents=True)
    with following(repo.path) as tracker:
        assert (tracker.feed.name, tracker.feed.exact) == ("inotify with sweeps", False)
        before = tracker.snapshot()
        repo.write("node_modules/store/1/a.js", "")
        assert tracker.feed.drain() == []
        repo.write("src/app.txt", "edited")
        until(lambda: tracker.snapshot(sweep=False) != before)
        assert_current(tracker, repo.path)


def test_a_link_to_a_folder_does_not_take_its_events(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchfiles")
    repo.write("src/deep/file", "")
    repo.sh("for name in a node_modules z; do mkdir $name; ln -s ../src $name/package; done")
    with following(repo.path) as tracker, tracker.watching(no_progress) as (_, changes):
        repo.sh("mv src/deep src/away; mv src/away src/deep; echo good >src/app.txt")
        tracker.conclude(changes)
    assert changes.disturbed == {b"src/deep/file"}


def test_events_come_again_once_watches_are_free(repo, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("PROOFRUN_WATCHER", "inotify")
    monkeypatch.setattr(f"{MODULE}._RETRY_SECONDS", 0)
    with following(repo.path) as tracker:
        with monkeypatch.context() as exhausted:
            exhausted.setattr("inotify_simple.INotify.add_watch", refuse)
            tracker.snapshot()
        before = tracker.snapshot()
        assert tracker.feed.name == "inotify with sweeps"
        repo.write("src/app.txt", "edited")
        assert tracker.snapshot(sweep=False) != before


def test_an_edit_that_is_undone_while_the_tracker_is_busy_counts(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchfiles")
    repo.sh("ln -s src link")
    with following(repo.path) as tracker, tracker.watching(no_progress) as (_, changes):
        with tracker._lock:  # as during another client's sweep
            repo.write("src/app.txt", "evil\n")
            repo.write("src/app.txt", "good\n")
        tracker.conclude(changes)
    assert changes.disturbed == {b"src/app.txt"}
