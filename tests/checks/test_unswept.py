"""`status` on the portable feed: STALE by proof, and every other answer by a sweep.

A write through a hard link from outside the worktree causes no event, so it plays the lost event.
"""

import os

import pytest

from tests.faults.asking import ask

pytestmark = pytest.mark.parametrize("mode", ["watchfiles"], indirect=True)


@pytest.fixture
def unseen(repo, out, mode):
    """Writes a file of the repository without an event."""

    def write(name, text):
        (out / name.replace("/", "-")).write_text(text)

    repo.write("other.txt", "one\n")
    repo.commit()
    for name in ("src/app.txt", "other.txt"):
        os.link(repo.path / name, out / name.replace("/", "-"))
    return write


def said(repo):
    return ask(repo, type="Status")[1].decode()


def edited(repo, name, text):
    """Edits a file, and has the daemon sweep, so that it knows of the edit however late the event is."""
    repo.write(name, text)
    repo.json("status")


def test_stale_needs_no_sweep_and_why_and_json_make_one(repo, unseen):
    repo.green()
    edited(repo, "src/new.txt", "new\n")
    (repo.path / "src/new.txt").rename(repo.path / "src/later.txt")
    repo.json("status")
    assert "STALE" in said(repo)
    unseen("other.txt", "two\n")
    assert "— src/later.txt added)" in said(repo)
    assert "other.txt changed" in repo.proofrun("why", "test")


def test_an_unseen_undo_is_pass_and_an_unseen_edit_is_stale(repo, unseen):
    repo.green()
    edited(repo, "src/app.txt", "bad\n")
    assert "STALE" in said(repo)
    unseen("src/app.txt", "good\n")
    assert "PASS" in said(repo)
    unseen("other.txt", "two\n")
    assert "other.txt changed" in said(repo)


def test_an_unseen_return_to_an_earlier_tested_version_counts(repo, unseen):
    repo.write("src/app.txt", "bad\n")
    repo.proofrun("run", "test", exits=1)
    repo.write("src/app.txt", "good\n")
    repo.green()
    repo.write("src/app.txt", "bad\n")
    edited(repo, "other.txt", "two\n")
    assert "STALE" in said(repo)
    unseen("other.txt", "one\n")
    assert "FAIL" in said(repo)


def test_a_file_that_became_ignored_unseen_proves_nothing(repo, out, mode):
    repo.write("src/.gitignore", "*.log\n")
    repo.commit()
    os.link(repo.path / "src/.gitignore", out / "rules")
    repo.configure("inputs: ['src/*.txt', 'src/*.log']")
    repo.write("src/kept.log", "")
    repo.sh("git add -f src/kept.log")
    repo.green()
    repo.write("src/.gitignore", "")
    edited(repo, "src/a.log", "")
    assert "src/a.log added" in said(repo)
    (out / "rules").write_text("*.log\n")
    assert "PASS" in said(repo)


def test_a_count_of_changes_is_a_lower_bound(repo, mode):
    repo.green()
    for number in range(5):
        edited(repo, f"new{number}", "")
    assert "new0 added, new1 added, new2 added and at least 2 more" in said(repo)


def test_only_head_moved_is_said_after_a_sweep(repo, unseen):
    repo.green()
    repo.sh("git commit -q --allow-empty -m next")
    assert "only HEAD moved" in said(repo)
    unseen("other.txt", "two\n")
    assert "other.txt changed" in said(repo)
