"""A run shows in every process, for exactly as long as its own process lives."""

import os
import subprocess

import pytest

from tests.checks.running import WAITS, pid_in, started
from tests.support import until, without_privilege

NO_DAEMON = {"PROOFRUN_NO_DAEMON": "1"}


@pytest.mark.parametrize("read_only", [False, True])
def test_a_run_without_the_daemon_shows_until_it_is_killed(repo, out, read_only):
    repo.green()
    repo.write("check.sh", f'[ -e "$OUT/leader" ] || {{ {WAITS}}}\n')
    repo.sh("chmod -R a-w .git" if read_only else "true")
    argv = [*without_privilege(), "proofrun", "run-all"]
    with subprocess.Popen(argv, cwd=repo.path, env=os.environ | NO_DAEMON, stdin=subprocess.DEVNULL) as run:
        try:
            pid_in(out / "child")
            assert repo.proofrun("prompt", env=NO_DAEMON).strip() == "STALE test, running"
            until(lambda: repo.proofrun("prompt").strip() == "STALE test, running")
            assert repo.json("daemon", "status")["worktrees"][0]["running"] == ["test"]
            assert "(running: test)" in repo.proofrun("status", "--all")
        finally:
            run.kill()
    until(lambda: not repo.check()["running_since"])
    folder = repo.path / (".proofrun/running" if read_only else ".git/proofrun-running")
    assert len(list(folder.iterdir())) == 1
    repo.call(argv, env=NO_DAEMON)
    assert not list(folder.iterdir())
    assert repo.status() == "PASS"
    repo.sh("chmod -R u+w .git")


def test_a_run_of_the_daemon_shows_without_it_and_only_in_its_worktree(repo, out):
    repo.write("check.sh", WAITS)
    repo.sh("git worktree add -q ../other")
    with started(repo, "run-all"):
        pid_in(out / "child")
        listed = repo.json("status", "--all", env=NO_DAEMON)["worktrees"]
        assert [each["running"] for each in listed] == [["test"], []]


def test_checks_that_run_at_once_under_a_read_only_git_stay_fresh(repo):
    repo.write(".proofrun.yml", "checks:\n  a: {command: [sleep, '0.5']}\n  b: {command: ['true']}\n")
    repo.sh("chmod -R a-w .git")
    repo.call([*without_privilege(), "proofrun", "run-all", "-j2"], env=NO_DAEMON)
    repo.sh("chmod -R u+w .git")
    repo.proofrun("status", "--strict")


def test_stray_files_are_no_runs(repo):
    repo.sh("mkdir -p .proofrun/running/folder; cd .proofrun/running; mkfifo fifo; echo '[' >text")
    repo.write(".proofrun/running/dead", '["", "test", 1.0]')
    repo.green()
    assert not repo.check()["running_since"]
