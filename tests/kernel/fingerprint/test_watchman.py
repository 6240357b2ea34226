"""PROOFRUN_WATCHER=watchman: a status trusts Watchman, and all else sweeps."""

import json
import os

import pytest

from tests.faults.asking import ask
from tests.support import frozen, until


def status(repo):
    return json.loads(ask(repo, type="Status", json=True)[1])["state"]


def feed(repo):
    return repo.json("daemon", "status")["worktrees"][0]


def connected(repo):
    repo.green()
    until(lambda: status(repo) and feed(repo)["feed"] == "watchman")
    assert status(repo) == "PASS"


def test_status_trusts_watchman_and_a_gate_does_not(repo, out, watchman):
    os.link(repo.path / "src/app.txt", out / "link")
    connected(repo)
    repo.write("src/café", "")
    assert status(repo) == "STALE"
    repo.sh("rm src/caf*")
    assert status(repo) == "PASS"
    assert status(repo) == "PASS"
    (out / "link").write_text("evil\n")  # this causes no event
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


def test_a_silent_watchman_costs_a_sweep(repo, out, watchman):
    os.link(repo.path / "src/app.txt", out / "link")
    connected(repo)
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
    assert feed(repo)["feed"] == "watchfiles"
    assert "cannot ask Watchman" in repo.proofrun("doctor")
