"""Receipts that pass between worktrees and clones, under kills, concurrent writers and tampering."""

import os
import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from proofrund.log_format import LOG_FORMAT
from proofrund.sharing.pulled import PulledLogs
from tests.faults.asking import assert_daemon_met_no_bug, status
from tests.faults.descendants import after, timed
from tests.faults.effort import count, long_only, seeds
from tests.faults.mutations import of_bytes
from tests.faults.test_tampering import overwrite
from tests.sharing.people import Teammate
from tests.support import PATIENCE, Repo

ALONE = {"PROOFRUN_NO_DAEMON": "1"}


@pytest.fixture
def repo(repo):
    repo.write("check.sh", "test ! -e $OUT/down")
    repo.configure("bind: content")
    repo.commit()
    repo.sh("git clone -q --bare . $OUT/remote; git remote add origin $OUT/remote")
    return repo


@pytest.fixture
def mate(repo, out):
    """Pushes, under a key that the repository's user trusts."""
    mate = Teammate(out, "mate")
    mate.key = mate.proofrun("key", "export", env=ALONE).strip()
    repo.proofrun("key", "trust", mate.key, "--yes")
    repo.proofrun("status")
    return mate


def run(repo, out, result):
    (out / "down").touch() if result == "FAIL" else (out / "down").unlink(missing_ok=True)
    repo.proofrun("run", "test", env=ALONE, exits=int(result == "FAIL"))


def pulled_by(repo, key):
    found = PulledLogs(bytes(repo.path / ".git"), LOG_FORMAT).load(key.removeprefix("ed25519:"))
    return found.receipts if found else []


@long_only
@seeds(quick=1, long=5)
def test_a_killed_push_or_pull_leaves_the_old_result_or_the_new(repo, mate, out, descendants, seed):
    chance, known, homes = random.Random(seed), "PASS", {"push": mate.home, "pull": out.parent / "home"}
    run(mate, out, known)
    spans = {"push": timed(lambda: mate.proofrun("push")), "pull": timed(lambda: repo.proofrun("pull"))}
    rounds = 15
    for _ in range(rounds):
        result = "FAIL" if known == "PASS" else "PASS"
        run(mate, out, result)
        for word, clone in (("push", mate), ("pull", repo)):
            client = clone.start(word, env=os.environ | {"HOME": str(homes[word])})
            after(chance.uniform(0.5, 1.1) * spans[word], client)
            client.kill()
            assert "Traceback" not in client.communicate(timeout=PATIENCE)[0]
            descendants.assert_no_strays()
            assert status(repo) in (known, result)
            if client.returncode:
                clone.proofrun(word)
        assert status(repo) == result
        known = result
    assert len(pulled_by(repo, mate.key)) == 1 + rounds
    repo.sh("proofrun log verify; git fsck --no-dangling; git -C $OUT/remote fsck --no-dangling")
    assert_daemon_met_no_bug()


@long_only
@seeds(quick=1, long=4)
def test_pushes_and_pulls_at_once_lose_nothing_and_spoil_no_status(repo, mate, out, seed):
    twin, rounds = Teammate(out, "twin", home=mate.home), 8
    run(mate, out, "PASS")
    mate.proofrun("push")
    repo.proofrun("pull")

    def push(clone):
        for _ in range(rounds):
            clone.proofrun("run", "test", env=ALONE)
            while "keep pushing" in clone.proofrun("push", exits=None):
                pass

    def pull():
        for _ in range(rounds):
            repo.proofrun("pull")

    with ThreadPoolExecutor(4) as pool:
        busy = [pool.submit(push, mate), pool.submit(push, twin), pool.submit(pull), pool.submit(pull)]
        while wait(busy, 0.01).not_done:
            assert status(repo) == "PASS"
        for each in busy:
            each.result()
    repo.proofrun("pull")
    assert len(pulled_by(repo, mate.key)) == 1 + 2 * rounds
    assert_daemon_met_no_bug()


@seeds(quick=1, long=5)
def test_no_damage_to_what_was_pulled_brings_back_a_pass_and_a_pull_mends_it(repo, mate, out, seed):
    run(mate, out, "PASS")
    run(mate, out, "FAIL")
    mate.proofrun("push")
    repo.proofrun("pull")
    [folder] = repo.path.glob(".git/proofrun-logs/pulled@*")
    chance, files = random.Random(seed), [folder / "log.jsonl", *folder.glob("contexts/*")]
    lines = files[0].read_bytes().splitlines(keepends=True)
    damages = [(files[0], b"".join(lines[:kept])) for kept in range(len(lines))]
    damages += [(file, of_bytes(file.read_bytes(), chance)) for file in files * count(quick=10, long=150)]
    for file, damaged in damages:
        assert status(repo) == "FAIL"
        sound = file.read_bytes()
        overwrite(file, damaged)
        assert status(repo) != "PASS", damaged
        overwrite(file, sound)
    for file in files:
        overwrite(file, b"damaged\n")
        repo.proofrun("pull")
        assert repo.status(env=ALONE) == status(repo) == "FAIL"
    assert_daemon_met_no_bug()


@seeds(quick=1, long=4)
def test_worktrees_that_come_run_and_go_at_once_keep_their_receipts(repo, out, seed):
    versions = [[f"{writer} {n}" for n in range(count(quick=1, long=8))] for writer in range(3)]
    repo.green()

    def work(writer):
        for text in versions[writer]:
            with adding:  # git itself cannot add and prune at once
                repo.sh(f"git worktree prune; git worktree add -q --detach $OUT/linked{writer}")
            linked = Repo(out / f"linked{writer}")
            linked.write("src/app.txt", text)
            linked.proofrun("run", "test", env=ALONE if writer == seed % 3 else {})
            shutil.rmtree(linked.path)

    adding = threading.Lock()
    with ThreadPoolExecutor(3) as pool:
        busy = [pool.submit(work, writer) for writer in range(3)]
        while wait(busy, 0.01).not_done:
            assert status(repo) == "PASS"
        for each in busy:
            each.result()
    for text in (text for texts in versions for text in texts):
        repo.write("src/app.txt", text)
        assert status(repo) == "PASS", text
    repo.proofrun("log", "verify")
    assert_daemon_met_no_bug()
