"""`status --all` gives one line for each entry of `git worktree list`."""

import shutil

import pytest

from tests.checks.running import with_and_without_daemon
from tests.support import Repo

pytestmark = with_and_without_daemon

FAILING = "checks:\n  lint:\n    command: ['false']\n"


def linked(repo, path, options=""):
    repo.call(["git", "worktree", "add", "-q", *options.split(), str(path)])
    return Repo(path)


def states(repo, **how):
    return {each["branch"]: each["state"] for each in repo.json("status", "--all", **how)["worktrees"]}


def test_each_worktree_has_its_state_and_fix_verdict(repo, tmp_path):
    repo.green()
    linked(repo, tmp_path / "a", "-b same")
    assert "same  PASS" in repo.proofrun("status", "--all", "--strict")
    other = linked(repo, tmp_path / "b", "-b agent/two")
    other.write("src/app.txt", "bad\n")
    other.proofrun("run-all", exits=1)
    other.proofrun("fix", "init", "--repro", "sh check.sh")
    main, same, two = other.json("status", "--all")["worktrees"]
    assert [each["current"] for each in (main, same, two)] == [False, False, True]
    assert (main["checks"][0]["origin"], same["checks"][0]["origin"]) == (None, "the main worktree")
    said = repo.proofrun("status", "--all", "--strict", exits=1).splitlines()
    assert said[0].startswith("* main")
    assert said[2] == f"  agent/two  FAIL     {other.path} (fail: test) (fix UNVERIFIED)"


def test_odd_entries_are_named_and_hide_no_other(repo, tmp_path):
    repo.write(".gitignore", "inside/\n")
    repo.commit()
    repo.green()
    linked(repo, tmp_path / "odd\n\x1b[31m", "--detach")
    shutil.rmtree(linked(repo, tmp_path / "gone").path)
    assert "gone (`git worktree prune`" in repo.proofrun("status", "--all", "--strict")

    (linked(repo, repo.path / "inside", "--lock --reason=away\x1b[2J").path / ".git").unlink()
    repo.proofrun("status", "--all", "--strict", exits=1)
    linked(repo, tmp_path / "broken").write(".proofrun.yml", "checks: [")
    shutil.rmtree(linked(repo, tmp_path / "replaced").path)
    Repo.with_one_check(tmp_path / "replaced").green()
    missing = dict.fromkeys(("gone", "inside", "replaced"), "missing")
    assert states(repo) == {"main": "PASS", None: "PASS", "broken": "unknown"} | missing
    said = repo.proofrun("status", "--all")
    assert "\x1b" not in said
    for text in ("(detached at ", r"odd\n\x1b[31m", r"(locked: away\x1b[2J)", "broken/.proofrun.yml"):
        assert text in said


def test_it_answers_in_a_bare_repository_and_its_worktrees(repo, tmp_path):
    repo.sh("git clone -q --bare . ../bare.git")
    bare = Repo(tmp_path / "bare.git")
    bare.proofrun("status", "--all", "--strict", exits=1)
    tree = linked(bare, tmp_path / "tree")
    tree.green()
    assert states(bare) == states(tree) == {None: "bare", "tree": "PASS"}
    tree.proofrun("status", "--all", "--strict")


@pytest.mark.parametrize("change", ["git init -q --separate-git-dir ../apart", "true"])
def test_the_asking_worktree_is_listed_wherever_git_thinks_it_is(repo, tmp_path, change):
    repo.sh(change)
    assert states(repo) == {"main": "NOT RUN"}
    moved = Repo(linked(repo, tmp_path / "old").path.rename(tmp_path / "new"))
    assert moved.json("status", "--all")["worktrees"][-1]["path"] == str(moved.path)


def test_nested_configs_count_but_not_for_plain_status(repo):
    repo.write("web/.proofrun.yml", FAILING)
    repo.green()
    repo.proofrun("run-all", cwd="web", exits=1)
    repo.proofrun("status", "--strict")
    assert "(fail: web: lint)" in repo.proofrun("status", "--all", "--strict", exits=1)


def test_bad_use_names_its_cause(repo, tmp_path):
    assert "choose one of" in repo.proofrun("status", "--all", "--staged", exits=1)
    assert "not in a git repository" in Repo(tmp_path / "none").proofrun("status", "--all", exits=1)
