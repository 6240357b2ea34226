"""Whatever is done to a worktree, the next answer equals a cold read. FRESHNESS_SEEDS=0:500 tries more."""

import json
import os

import pytest

from tests.kernel.fingerprint.operations import Operations
from tests.kernel.fingerprint.oracle import cold_fingerprint
from tests.kernel.fingerprint.tracking import assert_current, following

SEEDS = range(*map(int, os.environ.get("FRESHNESS_SEEDS", "0:3").split(":")))
STEPS = 30


@pytest.fixture(params=["inotify", "watchfiles"], autouse=True)
def feed(request, home, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", request.param)


@pytest.fixture
def operations(repo, tmp_path, seed):
    (tmp_path / "outside").mkdir()
    operations = Operations(repo.path, tmp_path / "outside", seed)
    yield operations
    print(*operations.history, sep="\n")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_live_tracker_equals_a_cold_read(repo, operations):
    steps_left = STEPS
    while steps_left:
        ignore = operations.ignore
        with following(repo.path, ignore) as tracker:
            assert_current(tracker, repo.path, ignore)
            while steps_left and ignore == operations.ignore:
                operations.step()
                assert_current(tracker, repo.path, ignore)
                steps_left -= 1


@pytest.mark.parametrize("seed", [1000 + seed for seed in SEEDS[::3]])
def test_a_daemon_equals_a_cold_read(repo, operations):
    config = repo.path / ".proofrun.yml"
    checks = config.read_text()
    for _ in range(STEPS // 2):
        operations.step()
        wanted = f"ignore: {json.dumps(operations.ignore)}\n{checks}"
        if not config.exists() or config.read_text() != wanted:
            config.write_text(wanted)
        answer = repo.json("report")["fingerprint"]
        assert (answer["head"], answer["tree"]) == cold_fingerprint(repo.path, operations.ignore)
    assert repo.json("daemon", "status")["worktrees"]
