import sys

import pytest

from tests.kernel.fingerprint.tracking import assert_current, following
from tests.support import until


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere one watch covers a whole tree")
def test_a_huge_ignored_folder_is_not_watched_in_place_of_inotify(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", "watchfiles")
    repo.write(".gitignore", "node_modules/\n")
    for number in range(100):  # Links multiply the folders, as pnpm's do.
        (repo.path / f"node_modules/store/{number}").mkdir(parents=True)
        (repo.path / f"node_modules/link{number}").symlink_to("store")
    with following(repo.path) as tracker:
        assert (tracker.feed.name, tracker.feed.exact) == ("inotify with sweeps", False)
        before = tracker.snapshot()
        repo.write("node_modules/store/1/a.js", "")
        assert tracker.feed.drain() == []
        repo.write("src/app.txt", "edited")
        until(lambda: tracker.snapshot(sweep=False) != before)
        assert_current(tracker, repo.path)
