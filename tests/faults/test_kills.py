"""SIGKILL at random moments loses no reported receipt, breaks no log and leaves no process."""

import json
import os
import random
import signal
from collections import Counter

import pytest

from tests.faults.descendants import after, kill, timed
from tests.faults.effort import count, seeds
from tests.support import PATIENCE, Repo

KILLS = count(quick=9, long=50)
ENDS, NEVER_ENDS = "echo some output", "sleep 1000 & wait"
VICTIMS = ("daemon", "client", "client with no daemon")


def start(repo, name, script, victim, home=None):
    env = os.environ | ({"PROOFRUN_NO_DAEMON": "1"} if victim == "client with no daemon" else {})
    env |= {"HOME": str(home)} if home else {}
    return repo.start("run", name, "--", "sh", "-c", script, env=env)


def seconds_for_a_run(repo, victim):
    return timed(lambda: start(repo, "warm-up", ENDS, victim).communicate(timeout=PATIENCE))


@seeds(quick=1, long=20)
def test_kills_lose_nothing_that_was_reported(repo, out, descendants, seed, record_property):
    """The runs go to four chains: those of two worktrees, each with two keys."""
    chance, reported, kills = random.Random(seed), set(), Counter()
    repo.sh("git worktree add -q $OUT/linked; mkdir $OUT/other")
    trees, other = (repo, Repo(out / "linked")), out / "other"
    key = repo.proofrun("key", "export", env={"HOME": str(other), "PROOFRUN_NO_DAEMON": "1"})
    repo.proofrun("key", "trust", key.strip(), "--yes")
    repo.proofrun("daemon", "start")
    spans = {victim: seconds_for_a_run(repo, victim) for victim in VICTIMS}
    attempt = 0
    while kills.total() < KILLS:
        victim, name = VICTIMS[kills.total() % len(VICTIMS)], f"run{(attempt := attempt + 1)}"
        script = chance.choice([ENDS, ENDS, NEVER_ENDS])
        if victim != "client with no daemon" and not descendants.daemons():
            repo.proofrun("status")
        home = chance.choice([None, other]) if victim == "client with no daemon" else None
        client = start(chance.choice(trees), name, script, victim, home)
        after(chance.uniform(0.3, 1.2) * spans[victim], client)
        if victim == "daemon":
            for pid in descendants.daemons():
                kill(pid)
                kills[victim] += 1
        if victim != "daemon" or script == NEVER_ENDS:  # a client that had not yet asked would ask another
            client.kill()
        said = client.communicate(timeout=PATIENCE)[0]
        kills[victim] += victim != "daemon" and client.returncode == -signal.SIGKILL
        assert "Traceback" not in said
        if client.returncode == 0 or "PASS" in said:
            assert script == ENDS
            reported.add(name)
        descendants.assert_no_strays()
    repo.green()
    repo.proofrun("log", "verify")
    logs = list(repo.path.glob(".git/proofrun*/**/*.jsonl"))
    lines = [line for log in logs for line in log.read_text().split("\n")[:-1]]
    entries = [json.loads(line)["record"]["entry"] for line in lines]
    recorded = Counter(entry["check"] for entry in entries if "exit_code" in entry)
    assert {name: recorded[name] for name in reported} == dict.fromkeys(reported, 1)
    assert {log.name for log in logs} == {"log.jsonl"}, "a log was set aside"
    record_property("kills", kills.total())
    record_property("reported", len(reported))


KILLED_AS_THE_CHECK_STARTS = """
import os, subprocess, sys
from proofrun_cli import client

class Fatal(subprocess.Popen):
    def __init__(self, argv, **how):
        super().__init__(argv, **how)
        if argv[0] == "sleep":
            os.kill(os.getpid(), 9)

subprocess.Popen = Fatal
client.send({"type": "Run", "name": b"x", "argv": [b"sleep", b"1000"]}, whole_environment=True)
"""


@pytest.mark.parametrize("mode", ["no daemon"], indirect=True)
def test_a_kill_in_the_instant_that_a_check_starts_leaves_no_orphan(repo, descendants, mode):
    repo.call(["python", "-c", KILLED_AS_THE_CHECK_STARTS], exits=-signal.SIGKILL)
    descendants.assert_no_strays()
