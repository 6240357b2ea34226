import os

import pytest

from proofrund.kernel.scratch.archive import Archive
from tests.support import Repo


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    repo = Repo.with_one_check(tmp_path / "repo")
    repo.write("check.sh", "cat src/app.txt; grep -q good src/app.txt\n")
    repo.commit()
    return repo


def stored(repo, pattern):
    return sorted((repo.path / ".git/proofrun").glob(pattern))


def age(paths):
    for path in paths:
        os.utime(path, (0, 0))


def pins(repo):
    return repo.sh("git for-each-ref refs/proofrun").splitlines()


def open_fix(repo, bug):
    repo.write("src/app.txt", bug)
    repo.sh("git commit -qam bug")
    repo.write("notes.txt", f"not committed: {bug}")
    repo.proofrun("fix", "init", "--repro", "sh check.sh")


def test_gc_keeps_every_record_and_what_is_behind_the_status(repo):
    for text in ("good 1\n", "good 2\n", "good 3\n"):
        repo.write("src/app.txt", text)
        repo.proofrun("run-all")
    repo.write("src/app.txt", "good 1\n")
    age(stored(repo, "output/*"))
    log = repo.log.read_bytes()
    assert "7 bytes  output and artifacts" in repo.proofrun("gc")
    assert repo.log.read_bytes() == log
    assert repo.proofrun("output", "test") == "good 1\n"
    repo.write("src/app.txt", "other\n")
    assert "src/app.txt" in repo.proofrun("why", "test", exits=None)


def test_gc_keeps_what_a_broken_log_may_need(repo):
    repo.proofrun("run-all")
    age(outputs := stored(repo, "output/*"))
    repo.log.write_text(repo.log.read_text().replace('"test"', '"best"'))
    assert "does not verify" in repo.proofrun("gc")
    assert stored(repo, "output/*") == outputs


def test_gc_drops_an_earlier_fix_s_versions_and_keeps_the_open_one_s(repo):
    open_fix(repo, "bad 1\n")
    repo.proofrun("fix", "close")
    open_fix(repo, "bad 2\n")
    repo.write(".git/proofrun/tidied", "")
    age(stored(repo, "tidied"))
    repo.proofrun("run-all", exits=None)
    assert len(pins(repo)) == 2, "the daily tidying keeps recent fixes"
    assert "archived versions" in repo.proofrun("gc")
    assert len(pins(repo)) == 1
    repo.write("src/app.txt", "good\n")
    repo.sh("git commit -qa --amend -m fixed; git reflog expire --expire=now --all; git gc -q --prune=now")
    assert "VERIFIED" in repo.proofrun("fix", "check", exits=None).split()


def test_gc_leaves_an_archive_that_is_in_use_and_pins_that_another_worktree_may_need(repo, tmp_path):
    open_fix(repo, "bad 1\n")
    repo.proofrun("fix", "close")
    open_fix(repo, "bad 2\n")
    in_use = Archive(bytes(repo.path), bytes(repo.path / ".git"), bytes(repo.log.parent))
    in_use.add(b"for a check in progress")
    contents = stored(repo, "archive/contents/*")
    repo.proofrun("gc")
    assert stored(repo, "archive/contents/*") == contents
    del in_use
    repo.sh("git worktree add -q ../linked; mkdir -p .git/worktrees/linked/proofrun/archive")
    repo.proofrun("gc")
    assert (len(stored(repo, "archive/contents/*")), len(pins(repo))) == (1, 2)


def test_a_run_tidies_once_a_day(repo):
    repo.proofrun("run-all")
    for number in range(12):
        repo.write(f".git/proofrun/evidence/{number}/report.json", "{}")
    age(stored(repo, "evidence/*"))
    repo.proofrun("run", "test")
    assert len(stored(repo, "evidence/*")) == 12
    age(stored(repo, "tidied"))
    repo.proofrun("run", "test")
    assert len(stored(repo, "evidence/*")) == 10


def linked(repo, out, name):
    repo.sh(f"git worktree add -q $OUT/{name}")
    return Repo(out / name)


def test_gc_keeps_what_another_worktrees_status_borrows(repo, out):
    tree = linked(repo, out, "agent")
    repo.green()
    repo.write("src/app.txt", "good 2\n")
    repo.green()
    age(stored(repo, "output/*"))
    repo.proofrun("gc")
    assert tree.proofrun("output", "test") == "good\n"


@pytest.mark.parametrize("by", ["gc", "the daily tidy"])
def test_a_removed_worktree_keeps_only_its_records_and_what_is_shown(repo, out, by):
    repo.proofrun("run", "other", "--", "true")
    tree, alive = linked(repo, out, "gone"), linked(repo, out, "alive")
    alive.proofrun("run", "x", "--", "echo", "alive")
    tree.green()
    open_fix(tree, "bad\n")
    repo.sh("git worktree remove --force $OUT/gone")
    [folder] = repo.path.glob(".git/proofrun-logs/gone.*")
    log = (folder / "log.jsonl").read_bytes()

    def tidy():
        age(stored(repo, "tidied"))
        repo.proofrun(*(["gc"] if by == "gc" else ["run", "other", "--", "true"]))

    if by != "gc":
        tidy()
        assert (folder / "archive").exists()
        age(repo.path.glob(".git/proofrun-logs/*/log.jsonl"))
    tidy()
    assert not (folder / "archive").exists()
    assert [path.read_text() for path in folder.glob("output/*")] == (["good\n"] if by == "gc" else [])
    assert ((folder / "log.jsonl").read_bytes(), repo.status()) == (log, "PASS")
    assert alive.proofrun("output", "x") == "alive\n"
