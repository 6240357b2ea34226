"""Whom the daemon serves, and who does the work in process."""

import os

import pytest

from proofrund import wire
from tests.support import need

SANDBOX = ["bwrap", "--dev-bind", "/", "/"]
NAME_THE_PARENT = ["proofrun", "run", "x", "--", "sh", "-c", "echo $PPID"]


@pytest.mark.parametrize(
    "confined",
    [
        pytest.param(SANDBOX, marks=pytest.mark.linux),
        pytest.param(["setpriv", "--no-new-privs"], marks=pytest.mark.linux),
        ["sh", "-c", 'ulimit -n 200; exec "$@"', "sh"],
        ["nice"],
        ["env", "XDG_CONFIG_HOME=/none"],
    ],
    ids=lambda argv: argv[0],
)
def test_a_caller_unlike_the_daemon_runs_its_check_itself(repo, confined):
    need(confined[0])
    repo.proofrun("status")
    parent = int(repo.call([*confined, *NAME_THE_PARENT]).stdout.split()[0])
    assert parent != repo.daemon_pid()
    assert repo.status("x") == "PASS"


@pytest.mark.linux
def test_a_sandbox_leaves_no_daemon_on_the_users_socket(repo):
    need("bwrap")
    repo.call([*SANDBOX, "proofrun", "run-all"])
    assert "sandbox" in repo.call([*SANDBOX, "proofrun", "daemon", "start"], exits=1).stderr
    assert not os.path.exists(wire.socket_path())


def test_a_socket_folder_that_others_can_enter_is_not_used(repo):
    os.mkdir(folder := os.path.dirname(wire.socket_path()))
    os.chmod(folder, 0o755)
    repo.green()
    assert "mode 0700" in repo.call(["proofrund"], exits=1).stderr
    assert not os.listdir(folder)


def test_a_caller_with_other_soft_limits_is_served_and_keeps_them(repo):
    repo.proofrun("daemon", "start")
    said = repo.sh("ulimit -Sn 321; proofrun run x -- sh -c 'echo $PPID; ulimit -Sn'")
    assert said.split()[:2] == [str(repo.daemon_pid()), "321"]
