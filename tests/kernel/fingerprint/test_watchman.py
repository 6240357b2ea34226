"""PROOFRUN_WATCHER=watchman: a status trusts Watchman, and all else sweeps."""

import json
import os
import time

import pytest

from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.host.watchman import Reply
from proofrund.kernel.host.watchman import ask as ask_watchman
from tests.faults.asking import ask
from tests.kernel.fingerprint.oracle import cold_leaves
from tests.kernel.fingerprint.tracking import following
from tests.support import PATIENCE, frozen, until


def status(repo):
    return json.loads(ask(repo, type="Status", json=True)[1])["state"]


def feed(repo):
    return repo.json("daemon", "status")["worktrees"][0]


def connected(repo):
    repo.green()
    until(lambda: status(repo) and feed(repo)["feed"] == "watchman")
    assert status(repo) == "PASS"


def test_status_trusts_watchman_and_a_gate_does_not(repo, out, watchman):
    connected(repo)
    repo.write("src/café", "")
    assert status(repo) == "STALE"
    repo.sh("rm src/caf*")
    assert status(repo) == "PASS"
    assert status(repo) == "PASS"
    os.link(repo.path / "src/app.txt", out / "link")  # neither this nor the write causes an event
    (out / "link").write_text("evil\n")
    assert status(repo) == "PASS"
    repo.proofrun("gate", exits=1)
    assert status(repo) == "FAIL"


def test_folders_that_watchman_ignores_are_swept(repo, watchman):
    repo.write(".watchmanconfig", '{"ignore_dirs": ["src", "later"]}')
    connected(repo)
    for change, undo in (
        ("echo x >>src/app.txt", "echo good >src/app.txt"),
        ("cp -r src later", "rm -r later"),
    ):
        repo.sh(change)
        assert status(repo) == "STALE"
        repo.sh(undo)
        assert status(repo) == "PASS"


@pytest.fixture
def trusting(repo, watchman):
    """Returns a function that compares what Watchman alone has told a tracker with a cold read."""
    with following(repo.path) as tracker:
        tracker.feed.drain = list
        until(tracker.feed.can_list_changes)

        def assert_current():
            time.sleep(0.06)  # so that every stamp is trusted
            assert dict(tracker.snapshot_from_feed(no_progress).tree.walk()) == cold_leaves(repo.path, ())

        assert_current()
        yield assert_current


def test_folders_that_a_renewed_watch_ignores_are_swept(repo, trusting):
    repo.write(".watchmanconfig", '{"ignore_dirs": ["src"]}')
    for command in ("watch-del", "watch"):
        ask_watchman(os.environ["WATCHMAN_SOCK"], [command, str(repo.path)], Reply, PATIENCE)
    trusting()
    repo.write("src/app.txt", "evil\n")
    trusting()


@pytest.mark.parametrize("link", ["covered", "ignored"])
def test_a_write_through_another_name_is_seen(repo, trusting, link):
    repo.sh(f"echo ignored >>.gitignore; ln src/app.txt {link}")
    trusting()
    (repo.path / link).write_text("evil\n")
    trusting()


def test_a_silent_watchman_costs_a_sweep(repo, out, watchman):
    connected(repo)
    os.link(repo.path / "src/app.txt", out / "link")
    with frozen(watchman.pid):
        (out / "link").write_text("evil\n")
        assert status(repo) == "STALE"
    assert "cannot ask Watchman" in repo.proofrun("doctor")


@pytest.mark.linux
def test_a_name_that_is_not_utf8_is_seen(repo, watchman):
    connected(repo)
    repo.write("src/caf\udce9", "")
    assert status(repo) == "STALE"


def test_a_missing_watchman_is_named(repo, out):
    env = {"PROOFRUN_WATCHER": "watchman", "WATCHMAN_SOCK": str(out / "none")}
    repo.proofrun("run", "test", env=env)
    assert status(repo) == "PASS"
    assert feed(repo)["feed"] in ("inotify with sweeps", "watchfiles")
    assert "cannot ask Watchman" in repo.proofrun("doctor")
