"""Checks that rerun themselves."""

import math
import os
import shutil

import pytest

from proofrund.checks.auto_runner import AutoRunner
from proofrund.checks.rerun_rules import Reruns
from proofrund.kernel.worktree import Worktree
from proofrund.log_format import LOG_FORMAT
from tests.support import is_running, stop_daemon, until


@pytest.fixture
def auto(repo):
    repo.configure("auto: true")
    repo.write("check.sh", "echo $WHO $API_TOKEN >> $OUT/runs; grep -q good src/app.txt\n")
    return repo


@pytest.fixture
def rerun_what_is_due(repo, monkeypatch):
    """Does the daemon's work here, where it can be known that no more is to come."""
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    worktree = Worktree(bytes(repo.path), LOG_FORMAT, live=True)
    worktree.project(worktree.root)
    runner = AutoRunner(worktree)
    yield lambda: until(lambda: runner.step() == math.inf, "the reruns to end")
    worktree.close()


def runs(out):
    return (out / "runs").read_text().splitlines() if (out / "runs").exists() else []


def test_an_allowed_check_follows_edits(auto):
    assert "outside any agent's sandbox" in auto.at_terminal("allow")
    until(lambda: auto.status() == "PASS")
    auto.write("src/app.txt", "bad")
    assert until(lambda: auto.status() == "FAIL")


def test_code_that_has_a_result_is_not_run_again(auto, out, rerun_what_is_due):
    auto.at_terminal("allow")
    for text in ("good", "bad", "good", "bad"):
        auto.write("src/app.txt", text)
        rerun_what_is_due()
    assert len(runs(out)) == 2


@pytest.mark.parametrize("how", ["never asked", "no terminal", "said no", "denied", "config changed"])
def test_nothing_runs_without_approval_of_this_config(auto, out, how, rerun_what_is_due):
    auto.green()
    if how == "no terminal":
        assert "terminal" in auto.proofrun("allow", input="y\n", exits=1)
    elif how != "never asked":
        auto.at_terminal("allow", answer="n" if how == "said no" else "y")
    if how == "denied":
        auto.proofrun("deny")
    auto.sh("echo '# more' >> .proofrun.yml" if how == "config changed" else "touch new")
    assert auto.status() == "STALE"
    rerun_what_is_due()
    assert len(runs(out)) == 1


def test_it_gets_the_allowing_environment_and_no_secret_is_stored(auto, out, home):
    auto.at_terminal(
        "allow", env={"WHO": "me", "API_TOKEN": "hunter2hunter2", "DB": "db://me:swordfish@localhost"}
    )
    assert until(lambda: runs(out)) == ["me hunter2hunter2"]
    until(lambda: auto.status() == "PASS")
    assert auto.call(["grep", "-rlE", "hunter2|swordfish", home, "."], exits=None).stdout == ""
    stop_daemon()
    auto.write("new", "")
    until(lambda: auto.status() == "PASS")
    assert runs(out)[1:] == ["me"]
    assert "API_TOKEN" in auto.proofrun("doctor")


def test_an_edit_cancels_the_run_that_it_spoils(auto, out):
    auto.write("check.sh", "grep -q better src/app.txt || { echo $$ >> $OUT/runs; sleep 300; }\n")
    auto.at_terminal("allow")
    [first] = until(lambda: runs(out))
    auto.write("src/app.txt", "better")
    until(lambda: auto.status() == "PASS")
    assert not is_running(first)
    assert [entry["exit_code"] for entry in auto.entries() if entry["type"] == "receipt"] == [0]


@pytest.mark.parametrize("dirt", ["echo $$ >> src/app.txt", "touch made$$"])
def test_a_check_that_dirties_the_tree_does_not_loop(auto, out, dirt, rerun_what_is_due):
    auto.write("check.sh", f"echo >> $OUT/runs; {dirt}; sleep 0.3\n")
    auto.at_terminal("allow")
    rerun_what_is_due()
    assert len(runs(out)) > 1
    assert "changed while it ran" in auto.check()["note"]


def test_a_dirty_check_gets_two_tries():
    reruns = Reruns()
    for code in range(2):
        assert reruns.should_run(code)
        reruns.first_disturbed_after(5)
        reruns.ran(code, [b"report.txt"])
    assert not reruns.should_run(2)


def test_what_a_check_leaves_running_ends_with_it(auto, out, rerun_what_is_due):
    auto.write("check.sh", "sleep 300 & echo $! >> $OUT/runs\n")
    auto.at_terminal("allow")
    rerun_what_is_due()
    assert until(lambda: not is_running(*runs(out)))


def test_a_user_who_keeps_editing_gets_more_patience_than_a_dirty_check():
    reruns = Reruns()
    reruns.edited_between_runs([b"mine.py"])
    for code in range(3):
        assert reruns.should_cancel([b"mine.py"])
        reruns.ran(code, [b"mine.py"])
    assert not reruns.should_cancel([b"mine.py"])
    reruns.ran(3, [b"mine.py"])
    assert not reruns.should_run(4)
    reruns.edited_between_runs([b"mine.py"])
    assert reruns.should_run(5)


def test_saves_at_odd_points_of_a_slow_check_do_not_use_up_its_patience():
    reruns = Reruns()
    for code, seconds in enumerate([3, 20, 8, 40, 5, 12]):
        reruns.first_disturbed_after(seconds)
        assert reruns.should_cancel([b"%d.py" % code])
        reruns.ran(code, [b"%d.py" % code])
    assert reruns.should_run("last")


def test_allow_shows_even_what_looks_like_a_secret(repo):
    repo.write(
        ".proofrun.yml",
        "checks:\n  test:\n    command: [sh, -c, 'TOKEN=$(./hidden) true']\n    env: {API_KEY: ./hidden2}\n",
    )
    asked = repo.at_terminal("allow", answer="n")
    assert "$(./hidden)" in asked
    assert "API_KEY=./hidden2" in asked
    assert "hidden" not in repo.proofrun("allow", exits=1)


def test_deny_ends_the_run_under_way(auto, out):
    auto.write("check.sh", "echo $$ >> $OUT/runs; sleep 300\n")
    auto.at_terminal("allow")
    [running] = until(lambda: runs(out))
    auto.proofrun("deny")
    assert until(lambda: not is_running(running))


def test_a_check_that_could_not_start_is_tried_again_once_allowed_again(repo, out):
    repo.write(".proofrun.yml", "checks:\n  test: {command: [own-tool], auto: true}\n")
    repo.at_terminal("allow")
    until(lambda: repo.status() == "FAIL")
    (out / "own-tool").symlink_to(shutil.which("true"))
    repo.at_terminal("allow", env={"PATH": f"{out}:{os.environ['PATH']}"})
    assert until(lambda: repo.status() == "PASS")


def test_only_checks_whose_inputs_changed_are_rerun(repo, out):
    check = "  {0}: {{command: [sh, -c, 'echo {0} >> $OUT/runs'], inputs: [{0}], auto: true}}\n"
    repo.write(".proofrun.yml", "checks:\n" + check.format("a") + check.format("b"))
    repo.sh("touch a b")
    repo.at_terminal("allow")
    until(lambda: repo.status("b") == "PASS")
    repo.write("b", "more")
    until(lambda: repo.status("b") == "PASS")
    assert runs(out) == ["a", "b", "b"]


def test_an_expired_result_is_renewed(auto, out):
    auto.configure("auto: true", "max_age: 1s")
    auto.at_terminal("allow")
    assert until(lambda: len(runs(out)) > 1)
