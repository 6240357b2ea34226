"""A file system that ignores case and accents, as a Mac's does."""

import pytest

from tests.folding_disk import folding_disk
from tests.support import Repo, stop_daemon

COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    with folding_disk(tmp_path) as disk:
        monkeypatch.setenv("XDG_CACHE_HOME", str(disk / "cache"))  # so that scratch copies are there too
        yield Repo.with_one_check(disk / "Repo")
        stop_daemon()


def staged(repo, exits):
    return repo.proofrun("status", "--staged", "--strict", exits=exits)


def add_as(repo, name, on_disk):
    """Stages a file under another spelling, as git does with accents on macOS."""
    repo.write(on_disk, "text\n")
    repo.sh(f"git update-index --add --cacheinfo 100644 $(git hash-object -w {on_disk}) {name}")


def test_a_change_of_case_that_git_overlooks_is_named_with_the_way_to_stage_it(repo):
    repo.sh("mv src tmp; mv tmp Src; mv check.sh tmp; mv tmp Check.sh; git add -A")
    repo.green()
    advice = [line.partition("root: ")[2] for line in staged(repo, 1).splitlines() if "of case" in line]
    assert len(advice) == 2
    repo.sh("\n".join(advice))
    staged(repo, 0)


@pytest.mark.parametrize("mode", ["inotify", "watchfiles"], indirect=True)
def test_a_renamed_file_is_not_also_kept_under_its_former_name(repo, mode):
    repo.green()
    repo.sh("git mv check.sh tmp; git mv tmp Check.sh")
    assert repo.status() == "STALE"
    repo.green()
    staged(repo, 0)


def test_spellings_that_a_checkout_here_cannot_keep_apart_are_staged(repo):
    add_as(repo, f"{COMPOSED}/{COMPOSED}.txt", f"{DECOMPOSED}/{DECOMPOSED}.txt")
    repo.sh("git config core.ignorecase false")
    add_as(repo, "SRC/other.txt", "src/other.txt")
    repo.sh("git config core.ignorecase true")
    repo.green()
    staged(repo, 0)
    repo.sh("echo other | git hash-object -w --stdin > $OUT/id")
    repo.sh(f"git update-index --cacheinfo 100644 $(cat $OUT/id) {COMPOSED}/{COMPOSED}.txt")
    assert "has unstaged changes" in staged(repo, 1)
    repo.sh("git update-index --add --cacheinfo 100644 $(cat $OUT/id) src/App.txt")
    assert "in two spellings" in repo.proofrun("run-all", "--staged", exits=1)


@pytest.mark.parametrize(("name", "on_disk"), [("Data", "data"), (COMPOSED, DECOMPOSED)])
def test_a_tracked_file_in_an_ignored_folder_is_covered_in_any_spelling(repo, name, on_disk):
    repo.write(f"ignored/{on_disk}", "text\n")
    repo.green()
    add_as(repo, f"Ignored/{name}", f"ignored/{on_disk}")
    assert repo.status() == "STALE"
    repo.green()
    repo.write(f"ignored/{on_disk}", "edited\n")
    assert repo.status() == "STALE"


def test_a_path_may_be_typed_in_any_spelling(repo):
    repo.write(f"{DECOMPOSED}/.proofrun.yml", "checks: {inner: {command: ['true']}}")
    repo.write(f"{DECOMPOSED}/a.py", "x = 1\n")
    repo.configure(top="guards: {todo: {pattern: TODO, message: later, flags: [TODO], leaves: [x]}}")
    repo.commit()
    typed = f"../REPO/{COMPOSED.upper()}"
    repo.proofrun("run-all", cwd=typed)
    assert repo.status("inner", cwd=DECOMPOSED) == "PASS"
    assert repo.status("inner", cwd=typed, env={"PROOFRUN_NO_DAEMON": "1"}) == "PASS"
    assert [each["path"] for each in repo.json("daemon", "status")["worktrees"]] == [str(repo.path)]
    repo.write("src/app.txt", "good TODO\n")
    assert "src/app.txt" in repo.proofrun("guard", str(repo.path.parent / "rEPO/SRC/App.txt"), exits=1)


def test_evidence_may_be_named_in_any_spelling(repo, out, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    repo.proofrun("task", "add", "it")
    repo.proofrun("task", "done", "1", "--file", "SRC/App.txt")
    repo.proofrun("fix", "init", "--repro", "false", "--suite", "true")
    repo.proofrun("run-all")
    repo.proofrun("fix", "export", "../REPO/proof")
    repo.proofrun("attest", "--output", "../REPO/SRC/a.jsonl")
    repo.proofrun("verify", "src/A.jsonl", "--key", repo.proofrun("key", "export").strip())
