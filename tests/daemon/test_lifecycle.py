"""Starting, stopping, and recovering unaided."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from proofrun_cli import client
from proofrund import wire
from tests.checks.running import WAITS, finish, pid_in, started
from tests.support import IS_LINUX, PATIENCE, frozen, is_running, need, stop_daemon, until


def socket_path():
    return Path(os.fsdecode(wire.socket_path()))


def test_start_status_and_stop(repo):
    assert repo.json("daemon", "status", exits=1)["pid"] is None
    assert repo.proofrun("daemon", "start") == repo.proofrun("daemon", "start")
    repo.proofrun("status", env={"PROOFRUN_NO_DAEMON": "0"})
    report = repo.json("daemon", "status")
    feed = "inotify" if IS_LINUX else "watchfiles"
    assert [(each["path"], each["feed"]) for each in report["worktrees"]] == [(str(repo.path), feed)]
    assert "has stopped" in repo.proofrun("daemon", "stop")
    until(lambda: not is_running(report["pid"]))
    assert "not running" in repo.proofrun("daemon", "stop")


@pytest.mark.linux
def test_install_writes_both_units(repo, home):
    repo.proofrun("daemon", "install")
    assert sorted(os.listdir(home / ".config/systemd/user")) == ["proofrund.service", "proofrund.socket"]


@pytest.mark.linux
def test_it_holds_none_of_its_starters_pipes_secrets_or_ignored_signals(repo):
    secrets = dict.fromkeys(["API_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "LANGSMITH_API_KEY"], "opensesame")
    repo.call(
        ["bash", "-c", "trap '' USR1; proofrun status 7>&1 | cat"], env=secrets | {"GIT_DIR": "opensesame"}
    )
    process = Path(f"/proc/{repo.daemon_pid()}")
    assert b"opensesame" not in (process / "environ").read_bytes()
    assert (process / "cwd").readlink() == Path("/")
    repo.proofrun("run", "x", "--", "sh", "-c", "kill -USR1 $$", exits=128 + signal.SIGUSR1)


def test_racing_starts_agree_on_one_daemon(repo):
    with ExitStack() as stack:
        racers = [stack.enter_context(started(repo, "daemon", "start")) for _ in range(3)]
        assert {finish(racer) for racer in racers} == {f"the daemon is running (pid {repo.daemon_pid()})\n"}


def test_the_socket_left_by_a_killed_daemon_is_replaced(repo):
    repo.green()
    os.kill(old := repo.daemon_pid(), signal.SIGKILL)
    repo.write("src/app.txt", "other")
    assert socket_path().exists()
    assert repo.status() == "STALE"
    assert repo.daemon_pid() != old


@pytest.mark.parametrize("how", ["kill -KILL {}", "proofrun daemon stop"])
def test_a_run_ends_with_its_daemon_and_has_no_result(repo, out, how):
    repo.write("check.sh", WAITS)
    with started(repo, "run", "test") as running:
        group = pid_in(out / "leader"), pid_in(out / "child")
        repo.sh(how.format(repo.daemon_pid()))
        assert "the daemon went away" in finish(running)
    assert running.returncode == 1
    until(lambda: not any(map(is_running, group)))
    assert repo.status() == "NOT RUN"


@pytest.mark.parametrize("sent", [None, signal.SIGTERM])
def test_a_daemon_frozen_during_a_run_is_ended_with_its_check(repo, out, sent):
    repo.write("check.sh", WAITS)
    with started(repo, "run", "test") as running:
        group = pid_in(out / "leader"), pid_in(out / "child")
        with frozen(daemon := repo.daemon_pid()):
            if sent:
                running.send_signal(sent)
            assert "the daemon stopped answering" in finish(running)  # it also let go of the pipe
            until(lambda: not any(map(is_running, (daemon, *group))))
    assert running.returncode == (-sent if sent else 1)
    assert repo.status() == "NOT RUN"


def test_a_pause_of_both_client_and_daemon_is_no_silence(repo, out):
    repo.write("check.sh", 'echo $$ >"$OUT/leader"; until [ -e "$OUT/go" ]; do sleep 0.05; done')
    with started(repo, "run", "test") as running:
        pid_in(out / "leader")
        with frozen(repo.daemon_pid()), frozen(running.pid):  # as when a laptop sleeps
            time.sleep(client.JOB_SILENCE_SECONDS + 0.5)
        (out / "go").touch()
        assert "test: pass" in finish(running)


def test_runs_leave_it_no_child_not_even_a_zombie(repo, out):
    repo.proofrun("run", "x", "--", "no-such-tool", exits=127)
    repo.write("check.sh", WAITS)
    with started(repo, "run", "test"):
        pid_in(out / "child")
    children = ["pgrep", "-P", str(repo.daemon_pid())]
    assert until(lambda: not repo.call(children, exits=None).stdout)


def test_a_frozen_daemon_is_replaced_and_runs_nothing_when_it_thaws(repo, out):
    repo.write("check.sh", 'echo ran >>"$OUT/runs"')
    repo.proofrun("status")
    with frozen(old := repo.daemon_pid()):
        repo.green()
    until(lambda: not is_running(old), "the old daemon to step down")
    assert (out / "runs").read_text() == "ran\n"
    assert repo.daemon_pid() != old


def test_stop_ends_a_frozen_daemon(repo):
    repo.proofrun("daemon", "start")
    with frozen(pid := repo.daemon_pid()):
        repo.proofrun("daemon", "stop", env={"COLUMNS": "20"})
        assert until(lambda: not is_running(pid))


@pytest.mark.parametrize("runtime", ["long", "unset"])
def test_it_finds_a_place_for_its_socket_without_a_usable_runtime_folder(repo, out, monkeypatch, runtime):
    (long := out / ("x" * 150)).mkdir()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(long))
    if runtime == "unset":
        monkeypatch.delenv("XDG_RUNTIME_DIR")
    try:
        repo.green()
        assert repo.json("daemon", "status")["socket"] == str(socket_path())
    finally:
        stop_daemon()
        socket_path().with_suffix(".log").unlink(missing_ok=True)


def test_another_version_retires_it_but_lets_its_run_finish(repo, out, monkeypatch):
    repo.write("check.sh", 'echo $$ >"$OUT/leader"; read go')
    with started(repo, "run", "test", stdin=subprocess.PIPE) as running:
        pid_in(out / "leader")
        old = repo.daemon_pid()
        monkeypatch.setattr(client, "__version__", "99")
        with pytest.raises(client.NoAnswerError) as refusal:
            client.exchange(client.request({"type": "Unheard of"}))
        assert refusal.value.start_another
        assert repo.status() == "NOT RUN"
        running.stdin.write("go\n")
        assert "test: pass" in finish(running)
    until(lambda: not is_running(old))
    assert repo.status() == "PASS"


def test_none_is_started_in_ci(repo):
    repo.proofrun("run-all", env={"CI": "true"})
    assert not socket_path().parent.exists()


@pytest.mark.linux
def test_without_a_daemon_no_event_loop_is_even_imported(repo):
    said = repo.proofrun("run-all", env={"PROOFRUN_NO_DAEMON": "1", "PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in said.splitlines()}
    assert "proofrund.dispatch" in imported
    assert not imported & {"asyncio", "anyio"}
    assert not socket_path().parent.exists()


@pytest.mark.linux
def test_socket_activation_reports_readiness_and_leaves_the_socket_to_systemd(repo, out):
    need("systemd-socket-activate")
    socket_path().parent.mkdir(mode=0o700)
    passed = ["-EHOME", "-EXDG_RUNTIME_DIR", f"-ENOTIFY_SOCKET={out}/notify"]
    argv = ["systemd-socket-activate", "-l", socket_path(), *passed, sys.executable, "-m", "proofrund"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices, subprocess.Popen(argv) as activated:
        try:
            notices.bind(f"{out}/notify")
            notices.settimeout(PATIENCE)
            until(socket_path().exists)
            until(lambda: repo.json("daemon", "status", exits=None)["pid"] == activated.pid)
            assert notices.recv(100) == b"READY=1"
            repo.green()
        finally:
            activated.terminate()
    assert activated.returncode == 0
    assert socket_path().exists()


def test_a_daemon_whose_home_has_gone_exits(repo, home):
    repo.proofrun("status")
    pid = repo.daemon_pid()
    home.rename(home.with_name("gone"))
    assert until(lambda: not is_running(pid))
