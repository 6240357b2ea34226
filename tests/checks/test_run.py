"""A run behaves as if its command had been typed, whoever starts the process."""

import os
import py_compile
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from proofrund.kernel.log.keys import key_path
from tests.checks.running import WAITS, finish, pid_in, started, with_and_without_daemon
from tests.support import is_running, until

pytestmark = with_and_without_daemon


def test_the_check_gets_the_callers_environment_path_umask_folder_and_input(repo, out):
    repo.proofrun("status")
    (out / "probe").write_text('#!/bin/sh\necho "$COLOUR $(umask) ${PWD##*/} $(cat)"\n')
    (out / "probe").chmod(0o755)
    said = repo.sh("cd src; umask 027; echo typed | COLOUR=teal PATH=$OUT:$PATH proofrun run x -- probe")
    assert said.startswith("teal 0027 src typed\nx: pass (exit 0, ")


def test_only_the_daemon_or_the_client_is_the_parent(repo, mode):
    with started(repo, "run", "x", "--", "sh", "-c", "echo $PPID") as client:
        parent = int(finish(client).split()[0])
    assert parent == (client.pid if mode == "no daemon" else repo.daemon_pid())


def test_output_arrives_while_the_check_runs(repo):
    with started(repo, "run", "x", "--", "sh", "-c", "echo early; read go", stdin=subprocess.PIPE) as client:
        assert client.stdout.readline() == "early\n"
        client.stdin.write("go\n")
        assert "x: pass" in finish(client)


def test_the_two_streams_stay_apart_or_in_order(repo):
    repo.write("check.sh", "for n in $(seq 200); do echo o$n; echo e$n >&2; done")
    merged = repo.sh("proofrun run test 2>&1").split()
    assert merged[:400] == [f"{stream}{n}" for n in range(1, 201) for stream in "oe"]
    assert repo.call(["proofrun", "run", "test"]).stderr.split() == [f"e{n}" for n in range(1, 201)]


def test_every_way_to_fail_has_its_exit_code(repo):
    assert "\na: fail (exit 42, " in repo.proofrun(
        "run", "a", "--", "sh", "-c", "printf x; exit 42", exits=42
    )
    assert "b: fail" in repo.proofrun("run", "b", "--", "sh", "-c", "kill -KILL $$", exits=137)
    assert "cannot start no-such-tool" in repo.proofrun("run", "c", "--", "no-such-tool", exits=127)
    assert [check["status"] for check in repo.json("report")["checks"]].count("FAIL") == 3


def test_a_caller_that_ignores_sigchld_cannot_turn_a_failure_into_a_pass(repo):
    repo.write("src/app.txt", "bad")
    with started(
        repo, "run", "test", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    ) as client:
        assert "test: fail (exit 1, " in finish(client)
    assert repo.status() == "FAIL"


def test_a_timeout_ends_the_whole_group_and_fails(repo, out):
    repo.write("check.sh", WAITS)
    for limit in ("0.3s", "3s", "30s"):  # until one gives it the time to start its child
        assert "timeout" in repo.proofrun("run", "test", "--timeout", limit, exits=124)
        if repo.sh('cat "$OUT/child"', exits=None):
            break
    until(lambda: not is_running(pid_in(out / "child")))
    assert repo.status() == "FAIL"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_ending_the_client_ends_the_whole_group_with_no_result(repo, out, number):
    repo.write("check.sh", WAITS)
    with started(repo, "run", "test") as client:
        group = pid_in(out / "leader"), pid_in(out / "child")
        client.send_signal(number)
        finish(client)
    assert client.returncode == -number
    until(lambda: not any(map(is_running, group)))
    assert repo.status() == "NOT RUN"


def test_git_and_narrowing_variables_are_withheld_without_showing_their_values(repo):
    repo.configure("env: {TOXENV: meant}")
    repo.write("check.sh", 'echo "[$GIT_INDEX_FILE|$PYTEST_ADDOPTS|$GOFLAGS|$TOXENV]"')
    env = {
        "GIT_INDEX_FILE": "elsewhere",
        "PYTEST_ADDOPTS": "--dsn=opensesame",
        "GOFLAGS": "-mod=mod -run=One",
        "TOXENV": "stray",
    }
    said = repo.proofrun("run", "test", env=env)
    assert "[||-mod=mod|meant]" in said
    assert "proofrun: PYTEST_ADDOPTS can narrow" in said
    assert "part of GOFLAGS can narrow" in said
    assert "TOXENV" not in said
    assert "opensesame" not in said


def test_a_callers_setting_cannot_switch_off_assertions(repo):
    repo.write("check.sh", "python -c 'assert False'")
    assert "PYTHONOPTIMIZE" in repo.proofrun("run", "test", env={"PYTHONOPTIMIZE": "1"}, exits=1)


def test_a_narrowed_run_does_not_count_once_its_command_is_declared(repo):
    repo.configure(top="ignore: [.proofrun.yml]")
    repo.sh("git rm -q --cached .proofrun.yml; git commit -qm untrack; cp .proofrun.yml $OUT/config")
    repo.write(".proofrun.yml", "ignore: [.proofrun.yml]\nchecks: {other: {command: [sh]}}")
    repo.proofrun("run", "test", "--", "sh", "check.sh", env={"PYTEST_ADDOPTS": "-k one"})
    repo.sh("cp $OUT/config .proofrun.yml")
    assert repo.status() == "NOT RUN"


@pytest.mark.parametrize("tracked", [False, True])
def test_bytecode_of_other_content_never_runs_and_tracked_bytecode_stays(repo, tracked):
    source = repo.path / "answer.py"
    source.write_text("print('old')")
    compiled, then = py_compile.compile(str(source)), source.stat().st_mtime_ns
    if tracked:
        repo.commit()
    source.write_text("print('new')")
    os.utime(source, ns=(then, then))
    assert repo.proofrun("run", "x", "--", sys.executable, "-Bc", "import answer").startswith("new\n")
    assert os.path.exists(compiled) == tracked


@pytest.mark.parametrize("child", ["sleep 100", "while echo more; do sleep 0.01; done"])
def test_a_child_left_holding_the_output_does_not_hold_the_run(repo, out, child):
    repo.write("check.sh", f'{child} & echo $! >"$OUT/child"')
    with started(repo, "run", "test") as client:
        try:
            assert "test: pass" in finish(client)
        finally:
            repo.sh(f"kill {pid_in(out / 'child')}", exits=None)


def test_a_reader_that_leaves_or_closed_streams_change_no_result(repo):
    assert repo.sh("set -o pipefail; proofrun run a -- seq 200000 | head -1") == "1\n"
    repo.sh("proofrun run b -- sh -c 'cat && echo out && echo err >&2' <&- >&- 2>&-")
    assert [repo.status("a"), repo.status("b")] == ["PASS", "PASS"]


def test_arguments_and_variables_need_not_be_utf8(repo):
    odd = os.fsdecode(b"caf\xe9")
    said = repo.proofrun("run", "x", "--", "sh", "-c", 'echo "$0" "$ODD"', odd, env={"ODD": odd})
    assert said.startswith(f"{odd} {odd}\n")
    assert repo.status("x") == "PASS"


def test_a_run_that_is_stale_at_birth_names_the_files(repo):
    repo.write("check.sh", "echo again >>src/app.txt")
    assert "already STALE: src/app.txt changed while it ran" in repo.proofrun("run", "test")
    repo.proofrun("run-all", exits=1)


def test_with_no_key_the_command_still_runs_and_its_exit_code_stands(repo):
    key = Path(os.fsdecode(key_path()))
    key.parent.mkdir(parents=True)
    key.write_text("damaged")
    assert "nothing was recorded" in repo.proofrun("run", "test")
    assert "may show an earlier PASS" in repo.proofrun("run", "x", "--", "sh", "-c", "exit 5", exits=5)


def test_a_receipt_that_cannot_be_written_is_no_success(repo):
    repo.write(".git/proofrun", "in the way")
    repo.write(".proofrun", "in the way")
    said = repo.proofrun("run", "test", exits=1)
    assert "nothing was recorded" in said
    assert "Errno" not in said
    repo.proofrun("run-all", exits=1)
    assert "PASS" not in repo.proofrun("status", exits=None)
