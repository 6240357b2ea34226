"""Several writers at once, and a reader among them. At every pause the daemon equals a cold read."""

import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.faults.asking import ask, assert_daemon_met_no_bug
from tests.faults.effort import count, seeds
from tests.kernel.fingerprint.operations import FILE_NAMES, Operations
from tests.kernel.fingerprint.oracle import cold_fingerprint
from tests.support import until

WRITERS = 3
OPERATIONS = count(quick=300, long=1000)


def write(writer, operations):
    goal = writer.completed + operations
    while writer.completed < goal:
        writer.step()


def configure(repo, text):
    config = repo.path / ".proofrun.yml"
    if not config.exists() or config.read_text() != text:
        config.write_text(text)


@pytest.mark.parametrize("mode", ["inotify", "watchfiles", "watchman"], indirect=True)
@seeds(quick=1, long=50)
def test_the_daemon_equals_a_cold_read_at_every_pause(
    repo, tmp_path, mode, seed, record_property, monkeypatch
):
    if mode == "watchman":  # it cannot send such a name as JSON, and the daemon would only sweep
        names = [name for name in FILE_NAMES if "\udce9" not in name]
        monkeypatch.setattr("tests.kernel.fingerprint.operations.FILE_NAMES", names)
    chance, writers, pauses = random.Random(f"{mode} {seed}"), [], 0
    for number in range(WRITERS):
        (outside := tmp_path / f"outside{number}").mkdir()
        writers.append(Operations(repo.path, outside, chance.random(), is_alone=False))
    checks = (repo.path / ".proofrun.yml").read_text()
    repo.proofrun("status")
    with ThreadPoolExecutor(WRITERS) as pool:
        while (done := sum(writer.completed for writer in writers)) < OPERATIONS:
            writing = [pool.submit(write, writer, chance.choice([1, 4, 30])) for writer in writers]
            if wait(writing, chance.uniform(0, 0.05)).not_done:
                ask(repo, type="Status")  # no one answer is right, but it must spoil no later one
            for each in writing:
                each.result()
            ignore = writers[0].ignore
            configure(repo, f"ignore: {json.dumps(ignore)}\n{checks}")
            answer = json.loads(ask(repo, type="Status", json=True)[1])["fingerprint"]
            assert (answer["head"], answer["tree"]) == cold_fingerprint(repo.path, ignore), [
                writer.history[-8:] for writer in writers
            ]
            pauses += 1
    feeds = (mode, "inotify with sweeps") if mode == "watchfiles" else (mode,)  # a writer may link a folder
    until(lambda: repo.json("daemon", "status")["worktrees"][0]["feed"] in feeds)
    assert_daemon_met_no_bug()
    record_property("operations", done)
    record_property("pauses", pauses)
    shutil.rmtree(tmp_path)
