"""No key is made where one is known to have existed."""

import os
from pathlib import Path

import pytest

from proofrund.kernel.log.keys import key_path
from tests.sandboxes import KEYS, Sandbox


@pytest.fixture(autouse=True)
def no_daemon(home, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.mark.parametrize("denied", [KEYS, ".local"])
@pytest.mark.linux
def test_a_denied_key_is_not_replaced(repo, denied):
    repo.proofrun("task", "add", "still open")
    log, inside = repo.log.read_bytes(), Sandbox(repo, "claude", denied=[denied])
    assert "a sandbox hides it" in inside.proofrun("gate", exits=1)
    assert "a sandbox hides it" in inside.proofrun("task", "list", exits=None)
    assert repo.log.read_bytes() == log
    assert not (repo.path / ".git/proofrun-logs").exists()
    assert "still open" in repo.proofrun("task", "list")


def test_a_lost_key_is_replaced_only_once_its_marker_is_removed(repo):
    first = repo.proofrun("key", "export")
    key = Path(os.fsdecode(key_path()))
    key.unlink()
    marker = key.parents[1] / "key-made"
    assert f"remove {marker}" in repo.proofrun("key", "export", exits=1)
    marker.unlink()
    assert repo.proofrun("key", "export") != first
