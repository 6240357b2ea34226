"""What a check rests on changes at random, and its stored contexts are damaged. A PASS stays true."""

import random
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from proofrun_cli import client
from proofrund.kernel.context.parts import Context, Kind, Part
from proofrund.kernel.context.present import GitState, Present
from proofrund.kernel.log.recent_contexts import RecentContexts
from tests.faults.asking import ask, assert_daemon_met_no_bug, status
from tests.faults.descendants import kill
from tests.faults.effort import count, seeds
from tests.faults.mutations import of_bytes
from tests.kernel.context.projects import Environment

READS = [f"ignored/data/{number // 10}/{number}" for number in range(40)]
"""So many that the daemon watches them, and does not stat them."""
FILES = [*READS[::13], "ignored/dist/7", ".env", "node_modules/.package-lock.json"]
SCRIPT = """
cat ignored/data/*/* >/dev/null; .venv/bin/python -c 'import lib'; node -e 0
mkdir -p ignored/dist; for n in $(seq 40); do echo good >ignored/dist/$n; done
"""
CHANGES = [
    "echo {text} >{file}",
    "touch -r {file} $OUT/time{own}; echo {text} >{file}; touch -r $OUT/time{own} {file}",
    "echo {text} >$OUT/new{own}; mv $OUT/new{own} {file}",
    "ln -f {file} $OUT/link{own}; echo {text} >$OUT/link{own}",
    "echo {text} >$OUT/target{own}; ln -sf $OUT/target{own} {file}",
    "rm {file}",
    "cp -a {folder} $OUT/copy{own}; rm -r {folder}; mv $OUT/copy{own} {folder}; echo {text} >{file}",
]


@pytest.fixture
def environment(repo):
    repo.write(".gitignore", "ignored/\n.env\n.venv\nnode_modules\n")
    repo.write("check.sh", SCRIPT)
    repo.configure("outputs: [ignored/dist/]")
    repo.commit()
    for name in (*READS, *FILES):
        repo.write(name, "good\n")
    environment = Environment(repo.path / ".venv")
    environment.install("lib", "1")
    return environment


def is_as_tested(path):
    return path.is_file() and path.read_text() == "good\n"


@pytest.mark.parametrize("mode", count(["inotify"], ["inotify", "watchfiles", "watchman"]), indirect=True)
@seeds(quick=1, long=5)
def test_a_check_passes_exactly_while_its_context_is_as_tested(repo, environment, descendants, mode, seed):
    chance, version = random.Random(seed), "1"
    queue_size = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    repo.green()
    with ThreadPoolExecutor(2) as pool:
        for step in range(count(quick=15, long=100)):
            if chance.random() < 0.05 and queue_size < 100_000:  # the events of what follows are lost
                for number in range(queue_size):
                    (repo.path / f"ignored/noise{number % 2}").touch()
            scripts = []
            for file in chance.sample(FILES, 2):
                change = chance.choice(CHANGES if file.startswith("ignored") else CHANGES[:-1])
                words = {"file": file, "folder": Path(file).parent, "own": f"{step}-{len(scripts)}"}
                scripts.append(change.format(text=chance.choice(["good", "good", "evil"]), **words))
            busy = [pool.submit(repo.sh, script, exits=None) for script in scripts]
            while wait(busy, 0.001).not_done:
                ask(repo, type="Status")  # no one answer is right, but it must spoil no later one
            if chance.random() < 0.1:
                environment.install("lib", version := "2")
            if chance.random() < 0.03:
                kill(repo.daemon_pid())
                repo.proofrun("status")
            changed = [name for name in FILES if not is_as_tested(repo.path / name)]
            holds = not changed and version == "1"
            assert (b" PASS" in ask(repo, type="Status")[1]) == holds, scripts
            for name in changed:
                repo.write(name, "good\n")
            if version != "1":
                environment.install("lib", version := "1")
            assert status(repo) == "PASS", (scripts, repo.proofrun("status"))
    assert_daemon_met_no_bug()


@pytest.mark.parametrize("mode", ["no daemon"], indirect=True)
@seeds(quick=1, long=5)
def test_no_damage_to_a_stored_context_brings_a_pass(repo, mode, seed, monkeypatch):
    """The check passed and then failed in one context, and passed in another."""
    repo.write("check.sh", "cat ignored/data; test ! -e $OUT/down")
    repo.sh("mkdir ignored; echo a >ignored/data; proofrun run test; echo b >ignored/data; proofrun run test")
    repo.sh("touch $OUT/down; proofrun run test", exits=1)
    monkeypatch.chdir(repo.path)
    chance = random.Random(seed)
    sound = {path: path.read_bytes() for path in repo.log.parent.glob("contexts/*")}
    assert len(sound) > 1
    for _ in range(count(quick=15, long=150)):
        for path, data in sound.items():
            path.write_bytes(chance.choice([data, data, b"", of_bytes(data, chance), *sound.values()]))
        repo.write("ignored/data", chance.choice(["b\n", "c\n"]))
        assert client.send({"type": "Status", "strict": True}, whole_environment=False) == 1


def test_the_daemon_lets_go_of_contexts_that_nothing_uses(repo):
    reads = []

    def read(digest):
        reads.append(digest)
        return Context([Part(Kind.READ, b"", {b"check.sh": b"other"})])

    present, contexts = Present(bytes(repo.path)), RecentContexts(read, unused_seconds=0)
    part = weakref.ref(contexts("one").parts[0])
    assert present.changes(part(), GitState(None, b""))
    assert contexts("one").parts[0] is part()
    contexts("two")
    assert (part(), reads) == (None, ["one", "two"])
