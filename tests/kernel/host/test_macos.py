"""What macOS needs done otherwise, as far as any system can try it."""

import os
import plistlib
import socket
import subprocess
import sys

import pytest

from proofrund.kernel.host import peers
from tests.support import ROOT, need, until

AS_ON_MACOS = """
import sys, types
from proofrun_cli import host, launcher
from proofrun_cli.commands import daemon
host.sys = daemon.sys = types.SimpleNamespace(platform="darwin", byteorder=sys.byteorder)
launcher.main()
"""


def as_on_macos(*words):
    return [sys.executable, "-c", AS_ON_MACOS, *words]


def test_the_launchd_agent_starts_a_daemon_that_serves_the_shell_that_installed_it(repo, home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "a & <b>"))
    said = repo.call(as_on_macos("daemon", "install"), env={"API_TOKEN": "opensesame"}).stdout
    path = home / "Library/LaunchAgents/proofrund.plist"
    assert f"launchctl bootstrap gui/{os.getuid()} {path}" in said
    assert b"opensesame" not in path.read_bytes()
    assert not (home / ".config/systemd").exists()
    agent = plistlib.loads(path.read_bytes())
    with open(agent["StandardErrorPath"], "w") as log:
        daemon = subprocess.Popen(agent["ProgramArguments"], env=agent["EnvironmentVariables"], stderr=log)
    until(lambda: repo.json("daemon", "status", exits=None)["pid"] == daemon.pid)
    assert repo.proofrun("run", "x", "--", "sh", "-c", "echo $PPID").split()[0] == str(daemon.pid)
    repo.proofrun("daemon", "stop")
    assert daemon.wait() == 0


@pytest.mark.parametrize("value", ["/a\x1b", "/\udcff"], ids=["control", "not UTF-8"])
def test_a_variable_that_no_agent_can_hold_is_named(repo, home, value):
    done = repo.call(as_on_macos("daemon", "install"), env={"PYTHONUSERBASE": value}, exits=1)
    assert "PYTHONUSERBASE" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (home / "Library/LaunchAgents").exists()


@pytest.mark.parametrize(("option", "value", "is_served"), [("-Sn", "321", True), ("-Ss", "4000", False)])
def test_a_check_gets_the_limits_that_its_caller_tells(repo, option, value, is_served):
    repo.proofrun("daemon", "start")
    run = as_on_macos("run", "x", "--", "sh", "-c", f"echo $PPID; ulimit {option}")
    said = repo.call(["bash", "-c", f'ulimit {option} {value}; exec "$@"', "-", *run]).stdout.split()
    assert (said[0] == str(repo.daemon_pid()), said[1]) == (is_served, value)


def test_a_peer_that_has_closed_is_still_known_as_our_user():
    ours, theirs = socket.socketpair()
    theirs.close()
    with ours:
        assert peers.peer_of(ours).is_our_user
    assert not peers.is_confined_like_us(0)


def test_the_workflow_passes_actionlint(repo):
    need("actionlint", "shellcheck")
    assert repo.call(["actionlint", ROOT / ".github/workflows/tests.yml"]).stdout == ""
