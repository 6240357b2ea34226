"""What the first release wrote is all still there. The data comes from that release's own code."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from proofrund.kernel.log.keys import key_path
from tests.support import PATIENCE, ROOT, Repo

RELEASED = "d963318"
MAIN = "import sys; from proofrun_cli.script import main; sys.argv[0] = 'proofrun'; sys.exit(main())"
KILLED_AT_A_STEP = """
import os, sys
left = int(os.environ["STEPS"])

def count(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.mkdir") and "proofrun" in str(arguments):
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)

sys.addaudithook(count)
from proofrun_cli.launcher import main
sys.exit(main())
"""


@pytest.fixture(scope="session")
def released_code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASED], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs a clone with its history")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return folder


@pytest.fixture
def old(released_code, home, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")

    def run(repo, *words, env=None, exits=0):
        env = {"PYTHONPATH": str(released_code)} | (env or {})
        return repo.call([sys.executable, "-c", MAIN, *words], env=env, exits=exits).stdout

    return run


@pytest.fixture
def other(out):
    (out / "other").mkdir()
    return {"HOME": str(out / "other")}


@pytest.fixture
def repo(repo):
    repo.write("check.sh", "cat src/app.txt; grep -q good src/app.txt && [ ! -e $OUT/fail ]")
    repo.commit()
    return repo


@pytest.fixture(params=["main", "linked"])
def tree(request, repo, out):
    if request.param == "main":
        return repo
    repo.sh("git worktree add -q $OUT/linked")
    return Repo(out / "linked")


def open_a_fix(old, tree):
    tree.write("src/app.txt", "bad, and in no commit\n")
    old(tree, "fix", "init", "--repro", "sh check.sh")
    tree.write("src/app.txt", "good again\n")


def tasks(tree, **how):
    listed = tree.json("task", "list", **how)["tasks"]
    return [(task["title"], task["parent"], task["state"]) for task in listed]


def set_aside(repo):
    return sorted(repo.path.glob(".git/**/broken-*"), key=lambda path: path.stat().st_mtime_ns)


def test_a_log_comes_with_its_fix_tasks_output_and_spool(old, tree):
    old(tree, "task", "add", "keep me")
    open_a_fix(old, tree)
    old(tree, "run-all")
    lock = Path(old(tree, "log", "path").strip()).with_name("lock")
    lock.unlink()
    lock.mkdir()  # so the log cannot be written
    old(tree, "run", "spooled", "--", "echo", "waited")
    lock.rmdir()
    assert list(tree.path.glob(".proofrun/receipts/*"))
    assert (tree.status(), tree.status("spooled")) == ("PASS", "PASS")
    assert "VERIFIED" in tree.proofrun("fix", "check")
    assert not list(tree.path.glob(".proofrun/receipts/*"))
    assert tasks(tree) == [("keep me", None, "OPEN")]
    assert [tree.proofrun("output", name) for name in ("test", "spooled")] == ["good again\n", "waited\n"]
    assert "verifies" in tree.proofrun("log", "verify")


@pytest.mark.parametrize("last", ["ours", "theirs"])
def test_chains_set_aside_for_another_key_count_again(old, repo, tree, other, last):
    old(tree, "task", "add", "first")
    open_a_fix(old, tree)
    old(tree, "run", "early", "--", "echo", "said early")
    old(tree, "run-all")
    old(tree, "task", "add", "theirs", env=other)
    old(tree, "task", "add", "second")
    old(tree, "task", "split", "1", "part")
    old(tree, "task", "skip", "2", "--reason", "no need")
    tree.sh("touch $OUT/fail")
    old(tree, "run-all", exits=1)
    tree.sh("rm $OUT/fail")
    old(tree, "run-all", env=other)
    if last == "ours":
        old(tree, "run", "late", "--", "true")
    assert (tasks(tree, env=other), tree.status(env=other)) == ([("theirs", None, "OPEN")], "PASS")
    assert tasks(tree) == [("first", None, "OPEN"), ("second", None, "SKIPPED"), ("part", 2, "SKIPPED")]
    assert (tree.status(), tree.status("early")) == ("FAIL", "PASS")
    assert tree.proofrun("output", "early") == "said early\n"
    assert "VERIFIED" in tree.proofrun("fix", "check")
    assert "verifies" in tree.proofrun("log", "verify")
    assert len(set_aside(repo)) == 3 + (last == "ours")


@pytest.mark.parametrize("ran_since", [False, True])
def test_a_chain_counts_again_once_its_lost_key_is_put_back(old, repo, ran_since):
    old(repo, "run-all")
    key = Path(os.fsdecode(key_path()))
    seed = key.read_bytes()
    key.unlink()
    old(repo, "run", "other", "--", "true")
    key.write_bytes(seed)
    if ran_since:
        old(repo, "run", "other", "--", "true")
    assert repo.status() == "PASS"


@pytest.mark.parametrize("harm", ["before it was set aside", "cut", "cut, then ran", "deleted, then ran"])
def test_a_damaged_chain_brings_back_no_pass(old, repo, out, other, harm):
    old(repo, "run-all")
    old(repo, "run-all", env=other)
    old(repo, "run-all")
    (out / "fail").touch()
    old(repo, "run-all", exits=1)
    sound = repo.log.read_text()
    cut = "".join(sound.splitlines(True)[:2])
    if harm == "before it was set aside":
        repo.log.write_text(cut)
        old(repo, "run", "x", "--", "true")
    old(repo, "run", "x", "--", "true", env=other)
    if harm != "before it was set aside":
        [file] = [path for path in set_aside(repo) if path.read_text() == sound]
        file.write_text(cut) if harm.startswith("cut") else file.unlink()
    if harm.endswith("ran"):
        old(repo, "run", "x", "--", "true")
    assert repo.status() == "NOT RUN"
    repo.proofrun("run", "x", "--", "true")
    assert repo.status() == "NOT RUN"
    assert "opened anew, because" in repo.proofrun("log")


@pytest.fixture
def displaced_twice(old, repo, out, other):
    repo.sh("git worktree add -q $OUT/linked")
    tree = Repo(out / "linked")
    old(tree, "task", "add", "first")
    old(tree, "run-all", env=other)
    old(tree, "task", "add", "second")
    old(tree, "run-all")
    return tree


def assert_whole(tree):
    assert [title for title, *_ in tasks(tree)] == ["first", "second"]
    assert (tree.status(), tree.proofrun("output", "test")) == ("PASS", "good\n")
    tree.proofrun("log", "verify")


@pytest.mark.parametrize("last", ["ours", "theirs"])
def test_a_kill_at_any_step_loses_nothing(old, repo, displaced_twice, other, last):
    """Each attempt starts from what the killed one left."""
    if last == "theirs":
        old(displaced_twice, "run-all", env=other)
    for steps in range(40):
        argv = [sys.executable, "-c", KILLED_AT_A_STEP, "log", "-n", "1"]
        done = displaced_twice.call(argv, env={"STEPS": str(steps // 2)}, exits=None)
        if done.returncode != -signal.SIGKILL:
            break
    assert steps > 2
    assert done.returncode == 0
    assert_whole(displaced_twice)


def test_rivals_move_and_join_it_once(repo, displaced_twice, other):
    tree, theirs = displaced_twice, os.environ | other
    rivals = [tree.start("run", f"c{n}", "--", "true") for n in range(3)]
    rivals += [repo.start("status"), tree.start("run-all", env=theirs)]
    for rival in rivals:
        said = rival.communicate(timeout=4 * PATIENCE)[0]
        assert (rival.returncode, "set aside" in said) == (0, False), said
    assert_whole(tree)
    assert {tree.status(f"c{n}") for n in range(3)} == {"PASS"}
