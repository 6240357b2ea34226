"""Tracked files that a sandbox masks, and the placeholders that it adds."""

import pytest

from tests.sandboxes import Sandbox

TRACKED = [".env.example", ".env.test"]


@pytest.fixture
def inside(repo, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    for name in TRACKED:
        repo.write(name, "PORT=1\n")
    repo.commit()
    repo.proofrun("key", "export")
    return Sandbox(repo, "claude", masked=[*TRACKED, ".bashrc", ".env"])


def test_a_masked_file_is_no_change_and_the_receipt_names_it(repo, inside):
    inside.proofrun("gate")
    assert repo.entries()[-1]["masked"] == TRACKED
    assert "masked by a sandbox" in repo.proofrun("status", "--strict")
    repo.sh("rm -f .bashrc .env")
    assert repo.status() == "PASS"


def test_a_masked_file_that_differs_outside_is_stale(repo, inside):
    repo.write(".env.example", "PORT=2\n")
    inside.proofrun("run", "test")
    assert repo.status() == "STALE"


def test_a_masked_untracked_dotenv_is_stale_outside(repo, inside):
    repo.sh("echo .env > .git/info/exclude; echo PORT=3 > .env")
    inside.proofrun("run", "test")
    assert repo.status() == "STALE"


def test_a_file_that_was_really_replaced_is_a_change(repo):
    repo.write("notes", "text\n")
    repo.commit()
    repo.green()
    repo.sh("rm notes; mkfifo notes")
    assert repo.status() == "STALE"


def test_masked_code_is_stale_outside(repo, inside):
    repo.write("conftest.py", "raise SystemExit(1)\n")
    repo.commit()
    Sandbox(repo, "claude", masked=["conftest.py"]).proofrun("run", "test", exits=None)
    assert repo.status() == "STALE"
