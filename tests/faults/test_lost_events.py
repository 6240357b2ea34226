"""Events are lost at random. Sweeps, confirmed paths and statuses still equal a cold read."""

import os
import random
import time

import pytest

from proofrund.kernel.fingerprint.hashing import no_progress
from proofrund.kernel.fingerprint.tracker import Tracker
from proofrund.kernel.fingerprint.tree import Lookup
from tests.faults.asking import ask, assert_daemon_met_no_bug, status
from tests.faults.effort import count, seeds
from tests.kernel.fingerprint.operations import Operations
from tests.kernel.fingerprint.oracle import cold_leaves
from tests.kernel.fingerprint.tracking import assert_current

STEPS = count(quick=10, long=100)
STAMPS_SETTLE_SECONDS = 0.06


@seeds(quick=1, long=30)
def test_with_no_events_a_confirmed_path_and_a_sweep_equal_a_cold_read(repo, out, seed):
    chance, operations = random.Random(seed), Operations(repo.path, out, seed)
    tracker = Tracker(os.fsencode(repo.path), (), lambda: None)
    for _ in range(STEPS):
        time.sleep(STAMPS_SETTLE_SECONDS)  # so that the sweep trusts the stamps of folders
        before = dict(tracker.snapshot().tree.walk())
        operations.step()
        cold = cold_leaves(repo.path, ())
        paths = sorted(before.keys() | cold.keys())
        for path in chance.sample(paths, min(len(paths), chance.choice([0, 3, 30]))):
            leaf = Lookup(tracker.confirm([path], no_progress).tree).leaf(path)
            assert (None if leaf and leaf.startswith(b"d") else leaf) == cold.get(path), operations.history
        assert_current(tracker, repo.path)


@pytest.mark.parametrize("mode", ["watchfiles"], indirect=True)
@seeds(quick=1, long=30)
def test_a_status_without_a_sweep_equals_one_with(repo, out, mode, seed):
    chance, names = random.Random(seed), ["src/app.txt", "src/b.txt", "c.txt"]
    repo.configure(*chance.sample(["inputs: [src]", "bind: content"], seed % 3))
    for number, name in enumerate(names):
        repo.write(name, "good\n")
        os.link(repo.path / name, out / str(number))  # a write by this name causes no event
    repo.green()
    for _ in range(STEPS):
        for _ in range(chance.randrange(3)):
            number = chance.randrange(len(names))
            place = chance.choice([repo.path / names[number], out / str(number)])
            place.write_text(chance.choice(["good\n", "evil\n"]))
            ask(repo, type="Status")
        if chance.random() < 0.1:
            repo.sh("git commit -q --allow-empty -m next")
        said = ask(repo, type="Status")[1].decode()
        assert said.split(maxsplit=1)[1].startswith(status(repo))
        if chance.random() < 0.25:
            repo.proofrun("run", "test", exits=int("evil" in (repo.path / names[0]).read_text()))
    assert_daemon_met_no_bug()
