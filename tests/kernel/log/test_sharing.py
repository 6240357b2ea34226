"""Receipts count across worktrees, and across keys once they are trusted."""

from pathlib import Path

import pytest

from tests.kernel.context.projects import Environment, declare
from tests.support import Repo


@pytest.fixture
def tree(repo, out):
    repo.write("check.sh", "echo looked; grep -q good src/app.txt && [ ! -e $OUT/fail ]")
    repo.configure("bind: content")
    repo.commit()
    repo.sh("git worktree add -q $OUT/agent")
    return Repo(out / "agent")


@pytest.fixture
def other(out):
    """The environment of someone with another home, and so another key."""
    (out / "other").mkdir()
    return {"HOME": str(out / "other"), "PROOFRUN_NO_DAEMON": "1"}


def test_worktrees_share_at_once_and_a_later_failure_wins_everywhere(repo, tree, out, mode):
    assert tree.status() == "NOT RUN"
    repo.green()
    assert "(from the main worktree)" in tree.proofrun("status", "--strict")
    (out / "fail").touch()
    tree.proofrun("run-all", exits=1)
    assert (repo.status(), repo.check()["flaky"]) == ("FAIL", True)
    assert "from worktree agent" in repo.proofrun("status")
    (out / "fail").unlink()
    repo.green()
    assert tree.status() == "PASS"


def test_receipts_and_output_outlive_their_worktree_and_tasks_stay_with_it(repo, tree):
    tree.write("src/app.txt", "good too")
    tree.green()
    tree.proofrun("task", "add", "theirs")
    tree.commit()
    assert "src/app.txt changed" in repo.proofrun("why", "test")
    repo.sh("git merge -q agent; git worktree remove $OUT/agent")
    assert (repo.status(), repo.proofrun("output", "test")) == ("PASS", "looked\n")
    repo.sh("git worktree add -q $OUT/agent agent")
    assert "theirs" not in repo.proofrun("task", "list") + tree.proofrun("task", "list")


def test_a_run_disturbed_elsewhere_takes_no_pass_away(repo, tree):
    repo.write("check.sh", "[ ! -e .git/HEAD ] && echo bad >src/app.txt; grep -q good src/app.txt")
    repo.commit()
    tree.sh("git merge -q main")
    repo.green()
    tree.proofrun("run-all", exits=1)
    assert repo.status() == "PASS"


def test_a_script_that_names_its_worktree_matches_its_twin(repo, tree):
    for each in (repo, tree):
        declare(each, "test: {command: [ignored/env/bin/tool]}")
        tool = Environment(each.path / "ignored/env").python.with_name("tool")
        tool.write_text(f"#!/bin/sh\nexec {each.path}/ignored/env/bin/python -c pass\n")
        tool.chmod(0o755)
    repo.green()
    assert tree.status() == "PASS"


def test_a_borrowed_receipt_is_held_against_this_worktrees_own_environment(repo, tree, out):
    envs = {repo: Environment(out / "one"), tree: Environment(out / "two")}
    for each, version in ((repo, "2.0"), (tree, "1.0")):
        envs[each].install("lib", version)
        each.write("check.sh", "$PYTHON -c 'import lib'")
    repo.proofrun("run-all", env={"PYTHON": str(envs[repo].python)})
    for each in (repo, tree):
        each.write("src/app.txt", "new")
    tree.proofrun("run-all", env={"PYTHON": str(envs[tree].python)})
    assert "lib 1.0 -> 2.0" in repo.proofrun("status")
    envs[repo].install("lib", "1.0")
    assert repo.status() == "PASS"


def test_a_second_key_displaces_nothing_and_counts_only_while_trusted(repo, other, mode):
    repo.proofrun("task", "add", "keep me")
    repo.proofrun("run-all", env=other)
    assert repo.status() == "NOT RUN"
    assert "keep me" in repo.proofrun("task", "list")
    key = repo.proofrun("key", "export", env=other).strip()
    assert "--yes" in repo.proofrun("key", "trust", key, exits=1)
    repo.proofrun("key", "trust", key, "--yes")
    assert f"{key}  # trusted" in repo.proofrun("key", "list")
    assert f"by key {key[8:20]}" in repo.proofrun("status", "--strict")
    assert "nothing was attested" in repo.proofrun("attest", "-o", "ignored", exits=1)
    repo.proofrun("key", "untrust", key)
    assert repo.status() == "NOT RUN"
    assert "not among" in repo.proofrun("key", "untrust", key, exits=1)


@pytest.mark.parametrize("whose", ["a worktree's", "a trusted key's"])
@pytest.mark.parametrize("harm", ["rollback", "edit"])
def test_tampering_with_another_log_shows(repo, tree, out, other, whose, harm):
    env = other if whose == "a trusted key's" else {}
    repo.proofrun("key", "trust", repo.proofrun("key", "export", env=other).strip(), "--yes")
    tree.proofrun("run-all", env=env)
    [log] = repo.path.glob(".git/proofrun-logs/*/log.jsonl")
    passing = log.read_bytes()
    (out / "fail").touch()
    tree.proofrun("run-all", env=env, exits=1)
    assert repo.status() == "FAIL"
    log.write_bytes(
        passing if harm == "rollback" else log.read_bytes().replace(b'"exit_code":1', b'"exit_code":0')
    )
    assert "no receipt of worktree agent" in repo.proofrun("status", "--strict", exits=1)
    assert "worktree agent" in repo.proofrun("log", "verify", exits=3)


@pytest.mark.parametrize("harm", ["rolled back", "removed"])
@pytest.mark.parametrize("harmed", ["main", "linked"])
def test_damage_to_one_log_brings_back_no_pass_from_another(repo, tree, out, harmed, harm):
    failing, passing = (repo, tree) if harmed == "main" else (tree, repo)
    passing.green()
    (out / "fail").touch()
    failing.proofrun("run-all", exits=1)
    log = Path(failing.proofrun("log", "path").strip())
    log.unlink() if harm == "removed" else log.write_text(log.read_text().splitlines(True)[0])
    assert "may have held a later failure" in passing.proofrun("status", "--strict", exits=1)
    assert "once reached record" in passing.proofrun("doctor", exits=1)
    assert "set aside" in failing.proofrun("run", "other", "--", "true")
    assert (passing.status(), failing.status()) == ("STALE", "STALE")
    (out / "fail").unlink()
    passing.green()
    assert failing.status() == "PASS"


def test_doctor_names_the_logs_that_count_and_those_that_do_not(repo, tree, other):
    tree.green()
    repo.proofrun("run-all", env=other)
    said = repo.proofrun("doctor", exits=None)
    assert "in 1 other log" in said
    repo.green()
    key = repo.proofrun("key", "export", env=other).strip()
    assert f"not trusted its key, {key}" in repo.proofrun("doctor", exits=None)


def test_a_trusted_keys_rotation_is_no_damage(repo, other):
    repo.green()
    repo.proofrun("key", "trust", repo.proofrun("key", "export", env=other).strip(), "--yes")
    repo.proofrun("run-all", env=other)
    repo.proofrun("key", "rotate", env=other)
    repo.proofrun("run-all", env=other)
    key = repo.proofrun("key", "export", env=other).strip()
    assert f"rotated to {key}" in repo.proofrun("status", "--strict")
    repo.proofrun("key", "trust", key, "--yes")
    assert f"by key {key[8:20]}" in repo.proofrun("status", "--strict")


def test_keys_as_people_type_them(repo, other):
    own, theirs = (repo.proofrun("key", "export", env=env).strip() for env in ({}, other))
    for key in (own, theirs.upper()):
        repo.proofrun("key", "trust", key, "--yes")
    assert repo.proofrun("key", "list") == f"{own}  # your own\n{theirs}  # trusted\n"
    repo.proofrun("key", "untrust", theirs.partition(":")[2][:12])
    assert theirs not in repo.proofrun("key", "list")
