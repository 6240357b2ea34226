"""A linked worktree inside the repository is no part of its fingerprint."""

import os

import pytest

from proofrund.kernel.fingerprint.rereading import reread
from tests.agents.test_hooks import Agent
from tests.kernel.fingerprint.tracking import assert_current, following

ADD = "git worktree add -q .claude/worktrees/x"


@pytest.fixture(params=["inotify", "watchfiles"])
def tracker(repo, request, monkeypatch):
    monkeypatch.setenv("PROOFRUN_WATCHER", request.param)
    with following(repo.path) as tracker:
        yield tracker


def digests(tracker, repo):
    return {tracker.snapshot().tree.digest, reread(os.fsencode(repo.path), ()).tree.digest}


def test_it_is_left_out_as_it_is_added_edited_moved_and_removed(repo, tracker):
    before = digests(tracker, repo)
    for script in (
        ADD,
        "cd .claude/worktrees/x; echo bad > src/app.txt; mkdir new; touch new/a b; echo b > .gitignore",
        "cd .claude/worktrees/x; git add -A; git commit -qm x",
        "git worktree move .claude/worktrees/x src/y",
        "mv src/y z",
        "git worktree repair z; touch z/more",
        "git worktree remove --force z",
    ):
        repo.sh(script)
        assert digests(tracker, repo) == before, script


@pytest.mark.parametrize(
    ("change", "undo"),
    [
        ("mv x/.git $OUT/link", "mv $OUT/link x/.git"),
        ("mv .git/worktrees $OUT/kept", "mv $OUT/kept .git/worktrees"),
        ("git add x", "git reset -q"),
    ],
)
def test_it_is_covered_while_it_is_cut_off_or_tracked(repo, tracker, change, undo):
    repo.sh("git worktree add -q x")
    before = digests(tracker, repo)
    repo.sh(change)
    (covered,) = digests(tracker, repo)
    assert {covered} != before
    repo.sh(undo)
    assert digests(tracker, repo) == before


def test_a_clone_and_another_repositorys_worktree_stay_covered(repo, tracker):
    tracker.snapshot()
    repo.sh("git clone -q . clone; git clone -q . $OUT/other; git -C $OUT/other worktree add -q $PWD/theirs")
    assert_current(tracker, repo.path)


def test_gates_and_attestations_pass_it_by(repo, mode):
    repo.green()
    repo.sh(f"{ADD}; echo bad > .claude/worktrees/x/src/app.txt")
    assert repo.status() == "PASS"
    assert repo.proofrun("status", "--strict", "--staged").count("PASS") == 1
    repo.sh("proofrun gate; proofrun run-all --staged; proofrun attest -o $OUT/proof")
    repo.sh('proofrun verify $OUT/proof --key "$(proofrun key export)"')


def test_edits_in_it_are_not_the_turns(repo):
    agent = Agent(repo)
    agent.begin()
    repo.sh(f"{ADD}; echo bad > .claude/worktrees/x/src/app.txt")
    assert not agent.objection("Updated.")
