"""The workflow that the skill teaches, inside the mounts of the agents' sandboxes."""

import json
import shutil

import pytest

from tests.sandboxes import Sandbox

TEST = "from calc import double\n\n\ndef test_double():\n    assert double(3) == 6\n"
PYTEST = "python -m pytest -q -p no:cacheprovider"


@pytest.fixture(autouse=True)
def key(home, monkeypatch, repo):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    repo.proofrun("key", "export")


def spooled(repo):
    return list(repo.path.glob(".proofrun/receipts/*.json"))


@pytest.mark.parametrize("host", ["codex", "claude"])
def test_a_fix_is_verified_inside_and_counts_outside(repo, host, out):
    repo.write("calc.py", "def double(n):\n    return n + 2\n")
    repo.write("check.sh", PYTEST + "\n")
    repo.write(".env.example", "PORT=1\n")
    repo.commit()
    inside = Sandbox(
        repo, host, masked=[".env.example", ".bashrc", ".gitmodules"], hides_bwrap=host == "claude"
    )
    assert inside.proofrun("task", "add", "mend it") == "1  mend it\n"
    repo.write("test_calc.py", TEST)
    inside.proofrun("fix", "init", "--repro", PYTEST)
    repo.write("calc.py", "def double(n):\n    return n * 2\n")
    inside.proofrun("fix", "check", "--reruns", "1")
    inside.proofrun("gate")
    inside.proofrun("task", "done", "1", "--fix", "--check", "test")
    report = inside.proofrun("fix", "status", "--json")
    assert json.loads(report)["verdict"] == "VERIFIED"
    assert '\\"not_tried\\"' not in report
    assert ("DONE" in repo.proofrun("task", "list"), repo.status()) == (True, "PASS")
    repo.proofrun("run", "other", "--", "true")
    assert not spooled(repo)
    shutil.rmtree(repo.path / ".proofrun", ignore_errors=True)
    repo.proofrun("fix", "status")
    repo.proofrun("fix", "export", str(out / "evidence"))
    repo.proofrun("log", "verify")


@pytest.mark.parametrize("host", ["codex", "claude"])
def test_staged_code_is_tested_inside(repo, host):
    repo.sh("echo more >> src/app.txt; echo PORT=1 > .env.example; git add -A; echo bad > src/app.txt")
    Sandbox(repo, host, masked=[".env.example"]).proofrun("run-all", "--staged")
    repo.proofrun("status", "--staged", "--strict")
    assert repo.status() == "STALE"


@pytest.mark.parametrize("opened_inside", [False, True])
def test_a_fix_is_opened_on_one_side_and_checked_on_the_other(repo, opened_inside):
    repo.write("src/app.txt", "bad\n")
    repo.commit()
    repo.write("src/app.txt", "bad, and in no commit\n")
    inside = Sandbox(repo, "codex")
    opener, checker = (inside, repo) if opened_inside else (repo, inside)
    opener.proofrun("fix", "init", "--repro", "sh check.sh")
    repo.write("src/app.txt", "good\n")
    checker.proofrun("fix", "check", "--reruns", "1")
    assert opener.proofrun("fix", "status") == checker.proofrun("fix", "status")


def test_a_spooled_task_counts_once_and_only_with_those_before_it(repo):
    inside = Sandbox(repo, "codex")
    inside.proofrun("task", "add", "first")
    [first] = spooled(repo)
    line = first.read_bytes()
    inside.proofrun("task", "add", "second")
    first.unlink()
    assert repo.json("task", "list")["tasks"] == []
    for title in ("third", "fourth"):
        first.write_bytes(line)
        repo.proofrun("task", "add", title)
    titles = [task["title"] for task in repo.json("task", "list")["tasks"]]
    assert titles == ["first", "second", "third", "fourth"]
