"""A project with a bare remote, and a teammate's clone of it."""

import pytest

from tests.sharing.people import Teammate


@pytest.fixture(autouse=True)
def _no_daemon(home, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.fixture
def repo(repo):
    repo.write("check.sh", "echo printed; grep -q good src/app.txt && [ ! -e $OUT/fail ]")
    repo.write(".gitignore", "ignored/\n.env\n")
    repo.configure("bind: content")
    repo.commit()
    repo.sh("git clone -q --bare . $OUT/remote; git remote add origin $OUT/remote")
    return repo


@pytest.fixture
def key(repo):
    return repo.proofrun("key", "export").strip()


@pytest.fixture
def mate(repo, out, key):
    """Trusts the project's own key."""
    mate = Teammate(out, "mate")
    mate.proofrun("key", "trust", key, "--yes")
    return mate
