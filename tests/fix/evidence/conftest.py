import pytest

from tests.support import Repo


@pytest.fixture(autouse=True)
def quick_runs(home, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")


@pytest.fixture
def buggy(tmp_path):
    """A project whose repro, `sh tests/bug.sh`, fails until app.txt says "good"."""
    repo = Repo.empty(tmp_path / "buggy")
    repo.write("app.txt", "bad\n")
    repo.write("tests/bug.sh", 'echo "saw $(cat app.txt) $API_TOKEN"; grep -q good app.txt\n')
    repo.commit()
    return repo
