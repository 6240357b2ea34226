"""The stream of changes."""

import json
import os
import queue
import signal
import threading

import pexpect
import pytest

from tests.support import PATIENCE, Repo, until

PASSING_PROBLEMS = ("the daemon does not answer", "still hashing")


class Stream:
    def __init__(self, repo):
        self.process = repo.start("watch", "--json")
        self.lines, self.last = queue.Queue(), None
        threading.Thread(
            target=lambda: [self.lines.put(json.loads(line)) for line in self.process.stdout]
        ).start()

    def next(self):
        """A busy machine may put a line that only asks for patience anywhere, and the last one after it."""
        while (line := self.lines.get(timeout=PATIENCE)) == self.last or line["problem"] in PASSING_PROBLEMS:
            pass
        self.last = line
        return line

    def until(self, state):
        while (line := self.next())["state"] != state:
            pass
        return line


@pytest.fixture
def watch():
    streams = []
    yield lambda repo: streams.append(Stream(repo)) or streams[-1]
    for stream in streams:
        stream.process.kill()
        stream.process.wait()


def test_a_line_at_once_and_one_for_each_change(repo, mode, watch):
    repo.green()
    stream = watch(repo)
    assert stream.next()["state"] == "PASS"
    repo.sh("mkdir ignored; touch ignored/file src/app.txt; touch new")
    line = stream.next()
    assert (line["state"], line["summary"], line["checks"][0]["note"]) == ("STALE", "STALE test", "new added")
    repo.sh("rm new")
    assert stream.next()["state"] == "PASS"
    repo.commit()
    assert stream.next()["checks"][0]["note"] == "only HEAD moved"


def test_a_running_check_shows(repo, watch, out):
    repo.write("check.sh", "until [ -e $OUT/go ]; do sleep 0.02; done")
    stream = watch(repo)
    assert stream.next()["checks"][0]["running_since"] is None
    with repo.start("run", "test"):
        assert stream.next()["checks"][0]["running_since"]
        (out / "go").touch()
    assert stream.until("PASS")


def test_a_broken_config_is_reported_and_outlived(repo, watch):
    repo.green()
    stream = watch(repo)
    stream.until("PASS")
    repo.write(".proofrun.yml", "cheks: {}")
    assert "cheks" in stream.until("unknown")["problem"]
    repo.configure()
    assert stream.until("PASS")


def test_a_pass_expires_unasked(repo, watch):
    repo.configure("max_age: 1s")
    repo.proofrun("run", "test")
    assert "max_age" in watch(repo).until("STALE")["checks"][0]["note"]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_it_says_unknown_without_the_daemon_and_goes_on(repo, watch, fault):
    repo.green()
    stream = watch(repo)
    stream.until("PASS")
    pid = repo.daemon_pid()
    os.kill(pid, fault)
    try:
        assert stream.lines.get(timeout=PATIENCE)["state"] == "unknown"
        repo.write("new", "")
        assert stream.until("STALE")
    finally:
        if fault == signal.SIGSTOP:
            repo.call(["kill", "-KILL", str(pid)], exits=None)


def test_a_reader_that_never_reads_holds_up_nobody(repo, watch):
    repo.write(".proofrun.yml", "checks:\n" + "".join(f"  c{n}: {{command: ['true']}}\n" for n in range(300)))
    repo.proofrun("run", "c0")
    stream = watch(repo)
    with repo.start("watch", "--json") as stuck:
        for number in range(30):
            repo.sh(f"rm -f new*; touch new{number}")
            assert until(lambda n=number: stream.next()["checks"][0]["note"] == f"new{n} added")
        stuck.kill()


def test_it_ends_with_its_reader(repo):
    assert json.loads(repo.sh("proofrun watch --json | head -1"))["state"] in ("NOT RUN", "unknown")


def test_a_repository_is_not_read_until_it_has_checks(repo, watch, tmp_path):
    plain = Repo.empty(tmp_path / "plain")
    repo.proofrun("daemon", "start")
    stream = watch(plain)
    assert stream.next()["summary"] == ""
    assert repo.json("daemon", "status")["worktrees"] == []
    plain.proofrun("run", "first", "--", "true")
    assert stream.until("PASS")


def test_outside_a_repository_it_says_so(repo, out):
    assert "not in a git repository" in repo.proofrun("watch", "--json", cwd=out, exits=1)


def test_the_table_shows_the_time_of_a_running_check(repo, out):
    repo.write("check.sh", "until [ -e $OUT/go ]; do sleep 0.02; done")
    env = os.environ | {"TERM": "xterm"}
    with pexpect.spawn(
        "proofrun", ["watch"], cwd=repo.path, env=env, encoding="utf-8", timeout=PATIENCE
    ) as table:
        table.expect("NOT RUN")
        with repo.start("run", "test"):
            table.expect(r"running [1-9]\d*s")
            (out / "go").touch()
        assert table.expect("PASS") == 0
