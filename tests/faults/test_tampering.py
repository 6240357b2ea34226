"""A daemon that has already verified its log notices any later change to it."""

import itertools
import os
import random

import pytest

from tests.faults.asking import ask, report, status
from tests.faults.effort import count, seeds
from tests.support import Repo


@pytest.fixture
def sound(repo, mode):
    """The log of two passes."""
    repo.green()
    repo.green()
    return repo.log.read_bytes()


def overwrite(log, data):
    """In place and under the old mtime, which is the hardest to see."""
    before = log.stat()
    with log.open("r+b") as file:
        file.write(data)
        file.truncate()
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))


def assert_each_is_noticed(repo, sound, damaged):
    for log in damaged:
        assert status(repo) == "PASS"
        overwrite(repo.log, log)
        assert status(repo) != "PASS", log
        assert report(repo)["log_problem"]
        overwrite(repo.log, sound)


@pytest.mark.parametrize("mode", ["inotify", "watchfiles"], indirect=True)
@seeds(quick=1, long=1)
def test_a_flipped_bit_in_any_byte_is_noticed(repo, sound, seed):
    chance = random.Random(seed)
    places = chance.sample(range(len(sound)), count(quick=60, long=len(sound)))
    flipped = (sound[:at] + bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1 :] for at in places)
    assert_each_is_noticed(repo, sound, flipped)


@pytest.mark.parametrize("mode", ["inotify"], indirect=True)
def test_records_dropped_reordered_replayed_or_spliced_are_noticed(repo, sound, tmp_path):
    twin = Repo(tmp_path / "twin")
    repo.sh(f"git clone -q . {twin.path}")
    twin.green()
    twin.green()
    ours, theirs = sound.splitlines(keepends=True), twin.log.read_bytes().splitlines(keepends=True)
    logs = [theirs, *(each for size in range(len(ours) + 1) for each in itertools.permutations(ours, size))]
    for at, line in itertools.product(range(len(ours) + 1), ours + theirs):
        logs += [[*ours[:at], line, *ours[at:]], [*ours[:at], line, *ours[at + 1 :]]]
    assert_each_is_noticed(repo, sound, sorted(set(map(b"".join, logs)) - {sound}))


@pytest.mark.parametrize("whose", ["a worktree's", "a trusted key's"])
@seeds(quick=1, long=1)
def test_damage_to_another_chain_is_noticed_and_brings_back_no_pass(repo, out, whose, seed):
    repo.write("check.sh", "test ! -e $OUT/down")
    repo.commit()
    repo.green()
    repo.sh("git worktree add -q $OUT/linked; mkdir $OUT/other; touch $OUT/down")
    other = {"HOME": str(out / "other"), "PROOFRUN_NO_DAEMON": "1"}
    repo.proofrun("key", "trust", repo.proofrun("key", "export", env=other).strip(), "--yes")
    Repo(out / "linked").proofrun("run-all", env=other if whose == "a trusted key's" else {}, exits=1)
    [log] = repo.path.glob(".git/proofrun-logs/*/log.jsonl")
    sound, chance = log.read_bytes(), random.Random(seed)
    places = chance.sample(range(len(sound)), count(quick=40, long=len(sound)))
    flipped = [sound[:at] + bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1 :] for at in places]
    first, *rest = sound.splitlines(keepends=True)
    for damaged in (*flipped, b"", first, b"".join(rest), b"".join([*rest, first]), repo.log.read_bytes()):
        assert status(repo) == "FAIL"
        overwrite(log, damaged)
        assert status(repo) != "PASS", damaged
        assert b"no receipt of worktree linked" in ask(repo, type="Status")[2]
        overwrite(log, sound)
